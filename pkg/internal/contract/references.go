// Package contract holds what Cluster API's contract says of any provider's objects: what refers to what, what replaces
// or deletes machines, which steps a version may take, and when a rollout is done. It does no I/O, so the commands that
// read a server and those that read files get the same answers.
package contract

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Reference is where an object names what its machines, or its whole cluster, are made from.
type Reference struct {
	// Role is the same for the reference in every API version.
	Role string
	Key  manifest.Key
	// Version is the API version that the reference states, if any.
	Version string
	// NamePath leads to the field that holds the name.
	NamePath manifest.Path
	// Rotates says that a change of the referent takes effect only under a new name.
	Rotates bool
}

// The roles that are the same for every object. A class's templates have roles such as machineDeployments/CLASS/bootstrap.
const (
	ClassRole          = "class"
	BootstrapRole      = "bootstrap"
	InfrastructureRole = "infrastructure"
	// nestedRole starts the role of a template that another template names. The rest is the field's path.
	nestedRole = "nested:"
	// controlPlaneMachinesRole is that of a class's template for the control plane's machines.
	controlPlaneMachinesRole = controlPlaneList + "/machines"
)

// The paths of the references of a group of workers.
var (
	InfrastructurePath = manifest.Path{"spec", "template", "spec", "infrastructureRef"}
	BootstrapPath      = manifest.Path{"spec", "template", "spec", "bootstrap", "configRef"}
)

// InfrastructurePaths lists where a group of machines names their infrastructure. The last two are of control planes
// from before the contract named the field.
var InfrastructurePaths = []manifest.Path{
	InfrastructurePath, {"spec", "machineTemplate", "spec", "infrastructureRef"}, {"spec", "machineTemplate", "infrastructureRef"},
	{"spec", "infrastructureRef"}, {"spec", "infrastructureTemplate"},
}

// References returns a Cluster's class, a class's templates, or the templates of a group of machines. The
// infrastructure comes before the bootstrap config, whose content may depend on its name.
func References(object *manifest.Object) (found []Reference) {
	switch {
	case object == nil:
		return nil
	case object.GroupKind() == kinds.Cluster:
		return classReference(object)
	case object.GroupKind() == kinds.ClusterClass:
		return classTemplates(object)
	}
	for _, path := range InfrastructurePaths {
		role := InfrastructureRole
		// A control plane may fill the older field too, and then both must follow the template's name.
		if len(found) > 0 {
			role = path.String()
		}
		found = appendReference(found, object, role, path)
	}
	return appendReference(found, object, BootstrapRole, BootstrapPath)
}

func appendReference(found []Reference, object *manifest.Object, role string, path manifest.Path) []Reference {
	key := Referent(object, path...)
	if key.Name == "" {
		return found
	}
	// A pool's bootstrap data is written once for each config.
	rotates := kinds.IsTemplate(key.Kind) || role == BootstrapRole && object.GroupKind() == kinds.MachinePool
	version := schema.FromAPIVersionAndKind(object.Text(path.With("apiVersion")...), "").Version
	return append(found, Reference{Role: role, Key: key, Version: version, NamePath: path.With("name"), Rotates: rotates})
}

func classReference(cluster *manifest.Object) []Reference {
	name, namespace := kinds.ClassOf(cluster)
	if name == "" {
		return nil
	}
	key := manifest.Key{GroupKind: kinds.ClusterClass, Namespace: cmp.Or(namespace, cluster.GetNamespace()), Name: name}
	return []Reference{{Role: ClassRole, Key: key, NamePath: kinds.ClassNamePath(cluster), Rotates: true}}
}

func classTemplates(class *manifest.Object) []Reference {
	var found []Reference
	add := func(role string, holder manifest.Path) {
		for _, name := range []string{"templateRef", "ref"} {
			found = appendReference(found, class, role, holder.With(name))
		}
	}
	add(InfrastructureRole, manifest.Path{"spec", "infrastructure"})
	add(controlPlaneList+"/", manifest.Path{"spec", "controlPlane"})
	add(controlPlaneMachinesRole, manifest.Path{"spec", "controlPlane", "machineInfrastructure"})
	for _, list := range WorkerLists {
		for i, entry := range class.Maps("spec", "workers", list) {
			holder := manifest.Path{"spec", "workers", list, strconv.Itoa(i)}
			if entry["template"] != nil {
				holder = holder.With("template")
			}
			for _, part := range []string{BootstrapRole, InfrastructureRole} {
				add(list+"/"+manifest.New(entry).Text("class")+"/"+part, holder.With(part))
			}
		}
	}
	return found
}

// Nested returns the references of a template, or of a pool's infrastructure, to other templates among some objects.
// The contract has no such field, and a reference such as dataTemplate: {name: x} states no kind, so only the objects tell.
func Nested(template *manifest.Object, objects manifest.Index) (found []Reference) {
	for _, mention := range Mentions(template) {
		// A field that is just called template holds a machine image's name with many providers.
		byField := strings.Contains(mention.field, "template") && !slices.Contains([]string{"template", "templatename"}, mention.field)
		if !byField && !kinds.IsTemplate(mention.Kind.Kind) {
			continue
		}
		for _, key := range mention.Among(objects) {
			// A match is renamed, and a group's templates often share a name, so a field alone cannot name another provider's.
			isInReach := mention.Kind.Kind != "" || key.Group == template.GroupKind().Group
			if kinds.IsTemplate(key.Kind) && isInReach && key != template.Key() {
				found = append(found, Reference{Role: nestedRole + mention.Path.String(), Key: key, NamePath: mention.Path, Rotates: true})
				break
			}
		}
	}
	return found
}

// In returns the reference that has the same role in another form of the object, which may be nil. It is empty if there is none.
func (r Reference) In(object *manifest.Object) Reference {
	if object == nil || !r.IsNested() {
		return ReferenceFor(object, r.Role)
	}
	r.Key.Name = object.Text(r.NamePath...)
	if r.Key.Name == "" {
		return Reference{}
	}
	return r
}

// IsNested reports whether the reference is one that Nested found.
func (r Reference) IsNested() bool { return strings.HasPrefix(r.Role, nestedRole) }

// ReferenceFor returns the one of an object's References that has a role, or an empty one.
func ReferenceFor(object *manifest.Object, role string) Reference {
	for _, ref := range References(object) {
		if ref.Role == role {
			return ref
		}
	}
	return Reference{}
}

// Referent returns what the reference at a path names, in the object's own namespace.
func Referent(object *manifest.Object, path ...string) manifest.Key {
	fields, _ := manifest.Path(path).In(object.Object).(map[string]any)
	return manifest.Key{GroupKind: kinds.Referent(fields), Namespace: object.GetNamespace(), Name: manifest.New(fields).Text("name")}
}

// ControlPlaneOf names a Cluster's control plane.
func ControlPlaneOf(cluster *manifest.Object) manifest.Key {
	return Referent(cluster, "spec", "controlPlaneRef")
}

// InfrastructureOf names a Cluster's infrastructure.
func InfrastructureOf(cluster *manifest.Object) manifest.Key {
	return Referent(cluster, "spec", "infrastructureRef")
}

// ClusterIn returns the first Cluster of a manifest, or nil.
func ClusterIn(objects []*manifest.Object) *manifest.Object {
	for _, object := range objects {
		if object.GroupKind() == kinds.Cluster {
			return object
		}
	}
	return nil
}

// Templates returns the objects of a manifest that get a successor in place of a change: those that a Cluster, a class or
// a group of machines names as a template, and the templates that these name. A kind's name alone makes no template.
func Templates(objects []*manifest.Object) map[manifest.Key]bool {
	index, templates := manifest.NewIndex(objects), map[manifest.Key]bool{}
	visited := map[manifest.Key]bool{}
	var visit func(refs []Reference)
	visit = func(refs []Reference) {
		for _, ref := range refs {
			if ref.Rotates {
				templates[ref.Key] = true
			}
			if target := index[ref.Key]; target != nil && ref.Role != ClassRole && !visited[ref.Key] {
				visited[ref.Key] = true
				visit(Nested(target, index))
			}
		}
	}
	for _, object := range objects {
		visit(References(object))
	}
	return templates
}

// IsLocal reports whether the contract lets only objects of the same namespace refer to objects of a kind.
func IsLocal(kind schema.GroupKind) bool {
	byName := slices.ContainsFunc([]string{"Machine", "MachinePool", "Config", "Cluster", "ControlPlane"}, func(role string) bool {
		return strings.HasSuffix(kind.Kind, role+"Template")
	})
	byGroup := slices.Contains([]string{kinds.CoreGroup, kinds.AddonsGroup, kinds.BootstrapGroup, kinds.ControlPlaneGroup}, kind.Group)
	return byName || strings.HasSuffix(kind.Kind, "MachinePool") || byGroup && kind != kinds.ClusterClass
}

// ControlPlaneOfClass returns the template of a class's control plane, and whether that has machines.
func ControlPlaneOfClass(class *manifest.Object) (template manifest.Key, hasMachines bool) {
	return ReferenceFor(class, controlPlaneList+"/").Key, ReferenceFor(class, controlPlaneMachinesRole).Key.Name != ""
}
