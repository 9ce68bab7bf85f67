package conformance

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The contracts that core takes, the newest first.
const (
	v1beta2 = "v1beta2"
	v1beta1 = "v1beta1"
)

// A role is a part that a kind plays for core. The names are those of provider.yaml.
type role string

const (
	infraCluster    role = "InfraCluster"
	infraMachine    role = "InfraMachine"
	infraPool       role = "InfraMachinePool"
	bootstrapConfig role = "BootstrapConfig"
	controlPlane    role = "ControlPlane"
)

var suffixes = map[role]string{
	infraCluster: "Cluster", infraMachine: "Machine", infraPool: "MachinePool",
	bootstrapConfig: "Config", controlPlane: "ControlPlane",
}

// A crd is a CRD with its part in the contract.
type crd struct {
	*manifest.Object
	kind schema.GroupKind
	// roles maps each role of the kind, or of the kind that it is the template of, to whether that is
	// certain. A role guessed from the name alone gives only warnings.
	roles      map[role]bool
	isTemplate bool
	// contract and versionName are what core would pick by the labels; version is nil if the CRD lacks it.
	contract, versionName string
	version               map[string]any
}

// plays reports whether the kind has a role, be that certain or guessed.
func (c *crd) plays(part role) bool {
	_, plays := c.roles[part]
	return plays
}

func (c *crd) certain() bool { return slices.Contains(slices.Collect(maps.Values(c.roles)), true) }

func (c *crd) report(r reporter, broken bool, format string, args ...any) {
	r.add(broken, c.GetName(), validate.Place(c.Object, nil), format, args...)
}

func (c *crd) findVersion(name string) map[string]any {
	for _, candidate := range c.Maps("spec", "versions") {
		if candidate["name"] == name {
			return candidate
		}
	}
	return nil
}

func (c *crd) labelled(contract string) []string {
	return strings.FieldsFunc(c.Text("metadata", "labels", kinds.CoreGroup+"/"+contract), func(r rune) bool { return r == '_' })
}

// pickVersion does as core: the newest contract with a label, then the highest version in that label.
func (c *crd) pickVersion(declared string) {
	for _, contract := range []string{v1beta2, v1beta1} {
		if names := c.labelled(contract); len(names) > 0 {
			c.contract, c.versionName = contract, slices.MaxFunc(names, version.CompareKubeAwareVersionStrings)
			c.version = c.findVersion(c.versionName)
			return
		}
	}
	// crd-label reports the missing label; the schema can still be judged.
	c.contract, c.version = cmp.Or(declared, v1beta2), kinds.StorageVersion(c.Object).Object
}

// classify returns the bundle's CRDs with their roles: those that provider.yaml states, else those in which templates use
// them, else a guess.
func classify(s *subject) []*crd {
	var crds []*crd
	defined := map[schema.GroupKind]bool{}
	for _, object := range s.Components {
		if object.GroupKind() == kinds.CRD {
			c := &crd{Object: object, kind: kinds.DefinedBy(object), roles: map[role]bool{}}
			c.pickVersion(s.contract)
			crds, defined[c.kind] = append(crds, c), true
		}
	}
	if !s.isProvider() || s.kind == label.Core {
		return crds
	}
	used := usedRoles(s)
	for _, c := range crds {
		base := c.kind
		base.Kind, c.isTemplate = strings.CutSuffix(base.Kind, "Template")
		if stated, ok := s.Bundle.Spec.Roles[base.Kind]; ok {
			if stated != "None" {
				c.roles[role(stated)] = true
			}
			continue
		}
		for _, part := range used[base] {
			c.roles[part] = true
		}
		if len(c.roles) == 0 {
			guessRole(s, c, base, defined)
		}
	}
	return crds
}

// guessRole goes by the end of a kind's name. The guess is certain for a main role of a kind that is named after its provider,
// and for a pair such as AcmeCluster and AcmeMachine.
func guessRole(s *subject, c *crd, base schema.GroupKind, defined map[schema.GroupKind]bool) {
	for part, suffix := range suffixes {
		prefix, fits := strings.CutSuffix(base.Kind, suffix)
		isInfra := part == infraCluster || part == infraMachine || part == infraPool
		if !fits || isInfra && s.kind != label.Infrastructure || strings.HasSuffix(prefix, "Pool") ||
			part == bootstrapConfig && s.kind != label.Bootstrap && base.Group != kinds.BootstrapGroup {
			continue
		}
		paired := defined[schema.GroupKind{Group: base.Group, Kind: prefix + "Cluster"}] &&
			defined[schema.GroupKind{Group: base.Group, Kind: prefix + "Machine"}]
		named := strings.EqualFold(prefix, strings.ReplaceAll(label.Short(s.Bundle.Name), "-", ""))
		c.roles[part] = part != infraPool && (named && isMainRole(s.kind, part) || paired && isInfra)
	}
}

// isMainRole reports whether a role is what a type of provider is for.
func isMainRole(kind label.Type, part role) bool {
	return slices.Contains(map[label.Type][]role{
		label.Infrastructure: {infraCluster, infraMachine}, label.Bootstrap: {bootstrapConfig}, label.ControlPlane: {controlPlane},
	}[kind], part)
}

// usedRoles returns the roles in which the bundle's templates refer to kinds.
func usedRoles(s *subject) map[schema.GroupKind][]role {
	used := map[schema.GroupKind][]role{}
	for _, template := range s.Templates {
		for _, object := range template.Objects {
			manifest.Walk(object.Object["spec"], func(path manifest.Path, value any) {
				fields, _ := value.(map[string]any)
				kind := kinds.Referent(fields)
				if part := roleAt(object, path); kind.Kind != "" && part != "" {
					kind.Kind = kinds.WithoutTemplate(kind.Kind)
					used[kind] = append(used[kind], part)
				}
			})
		}
	}
	return used
}

// roleAt returns the role of the kind that a reference at a path below an object's spec names, or "".
func roleAt(object *manifest.Object, path manifest.Path) role {
	at := strings.Join(path, ".")
	isClass := object.GroupKind() == kinds.ClusterClass && (strings.HasSuffix(at, ".ref") || strings.HasSuffix(at, ".templateRef"))
	switch {
	case strings.HasSuffix(at, "bootstrap.configRef"), isClass && strings.Contains(at, ".bootstrap."):
		return bootstrapConfig
	case at == "controlPlaneRef", isClass && len(path) == 2 && path[0] == "controlPlane":
		return controlPlane
	case object.GroupKind() == kinds.Cluster && at == "infrastructureRef", isClass && path[0] == "infrastructure":
		return infraCluster
	case !strings.HasSuffix(at, "infrastructureRef") && (!isClass || !strings.Contains(at, "nfrastructure.")):
		// Without its first letter, the word also matches machineInfrastructure.
		return ""
	case object.GetKind() == "MachinePool", strings.Contains(at, "machinePools"):
		return infraPool
	}
	return infraMachine
}

// each returns a check that visits the CRDs with a role.
func each(visit func(s *subject, c *crd, r reporter)) func(*subject, reporter) {
	return func(s *subject, r reporter) {
		for _, c := range s.crds {
			if len(c.roles) > 0 {
				visit(s, c, r)
			}
		}
	}
}
