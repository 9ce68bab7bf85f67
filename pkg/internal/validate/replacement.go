package validate

import (
	"maps"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Replacement says that a change replaces, or deletes, the machines of a control plane or a group of workers.
type Replacement struct {
	Group   manifest.Key
	Deletes bool
	// Machines is the group's old size, or 0 if the manifest does not say.
	Machines int
}

// inPlace lists the fields that Cluster API changes on running machines, or that are not about single machines.
var inPlace = []string{
	"replicas", "rollout", "rolloutStrategy", "remediation", "remediationStrategy", "machineNaming", "machineNamingStrategy",
	"machineTemplate", "deletion", "nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout", "minReadySeconds",
	"readinessGates", "taints",
}

// machines returns all that a group's machines are made from, or nil for another object. With contents, that includes
// what its templates hold.
func (c *check) machines(x *index, contents bool) (parts []any) {
	spec := c.machineSpec()
	refs := []manifest.Path{spec.With("infrastructureRef"), spec.With("bootstrap").With("configRef")}
	if spec == nil {
		spec, refs = manifest.Path{"spec"}, []manifest.Path{c.controlPlaneMachineRef()}
	}
	if refs[0] == nil || c.object.GroupKind() == kinds.Machine {
		return nil
	}
	fields, _ := spec.In(c.stored.Object).(map[string]any)
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return slices.Contains(inPlace, name) })
	parts = append(parts, fields)
	for _, ref := range refs {
		parts = append(parts, c.object.Text(ref.With("name")...))
		if template := x.target(c, ref...); template != nil && (contents || c.origin != nil) {
			parts = append(parts, template.stored.Object["spec"])
		}
	}
	return parts
}

// replacements compares the groups of machines in two manifests.
func replacements(old, current *index, contents bool) (found []Replacement) {
	for _, c := range old.checks {
		before, key := c.machines(old, contents), c.object.Key()
		if before == nil || old.first[key] != c {
			continue
		}
		if c.origin != nil {
			// Nothing is known of a topology that cannot be expanded.
			if cluster := current.asWritten(c.origin.cluster.object.Key()); cluster != nil && cluster.expansion == nil {
				continue
			}
		}
		if now := current.first[key]; now == nil || !reflect.DeepEqual(before, now.machines(current, contents)) {
			size, _ := manifest.Path{"spec", "replicas"}.In(c.stored.Object).(int64)
			found = append(found, Replacement{Group: key, Deletes: now == nil, Machines: int(size)})
		}
	}
	return found
}

// Finding returns the replacement as a note.
func (r Replacement) Finding() Finding {
	text := "its machines would be replaced"
	if r.Deletes {
		text = "it is gone, so its machines would be deleted"
	}
	if r.Group.Namespace != "" {
		text += ", in the namespace " + r.Group.Namespace
	}
	return Finding{Level: Note, Rule: RuleUpdate, Object: r.Group.Kind + "/" + r.Group.Name, Message: text}
}
