package plan

import (
	"cmp"
	"maps"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A reference is where an object names what its machines, or its whole cluster, are made from.
type reference struct {
	// role is the same for the reference in every API version.
	role string
	key  manifest.Key
	// name leads to the field that holds the name.
	name manifest.Path
	// rotates says that a change of the referent takes effect only under a new name.
	rotates bool
}

const (
	classRole          = "class"
	bootstrapRole      = "bootstrap"
	infrastructureRole = "infrastructure"
)

// machineReferences has the role and the path of each reference of a control plane or of workers.
var machineReferences = []struct{ role, path string }{
	{infrastructureRole, "spec.machineTemplate.spec.infrastructureRef"},
	{infrastructureRole, "spec.machineTemplate.infrastructureRef"},
	{infrastructureRole, "spec.template.spec.infrastructureRef"},
	{bootstrapRole, "spec.template.spec.bootstrap.configRef"},
	// These two are of control planes from before the contract named the field.
	{"infrastructureRef", "spec.infrastructureRef"},
	{"infrastructureTemplate", "spec.infrastructureTemplate"},
}

func references(object *manifest.Object) []reference {
	switch {
	case object == nil:
		return nil
	case object.GroupKind() == kinds.Cluster:
		return classReference(object)
	case object.GroupKind() == kinds.ClusterClass:
		return classTemplates(object)
	}
	var found []reference
	for _, at := range machineReferences {
		found = appendReference(found, object, at.role, strings.Split(at.path, "."))
	}
	return found
}

func appendReference(found []reference, object *manifest.Object, role string, path manifest.Path) []reference {
	key := Referent(object, path...)
	if key.Name == "" {
		return found
	}
	// A pool's bootstrap data is written once for each config.
	rotates := isTemplate(key.Kind) || role == bootstrapRole && object.GroupKind() == kinds.MachinePool
	return append(found, reference{role: role, key: key, name: path.With("name"), rotates: rotates})
}

func classReference(cluster *manifest.Object) []reference {
	name, namespace := kinds.ClassOf(cluster)
	if name == "" {
		return nil
	}
	path := manifest.Path{"spec", "topology", "classRef", "name"}
	if cluster.Text(path...) == "" {
		path = manifest.Path{"spec", "topology", "class"}
	}
	own := cluster.GetNamespace()
	key := manifest.Key{GroupKind: kinds.ClusterClass, Namespace: cmp.Or(namespace, own), Name: name}
	return []reference{{role: classRole, key: key, name: path, rotates: true}}
}

func classTemplates(class *manifest.Object) []reference {
	var found []reference
	add := func(role string, holder manifest.Path) {
		for _, name := range []string{"templateRef", "ref"} {
			found = appendReference(found, class, role, holder.With(name))
		}
	}
	add(infrastructureRole, manifest.Path{"spec", "infrastructure"})
	add("controlPlane/", manifest.Path{"spec", "controlPlane"})
	add("controlPlane/machines", manifest.Path{"spec", "controlPlane", "machineInfrastructure"})
	for _, list := range WorkerLists {
		for i, entry := range class.Maps("spec", "workers", list) {
			holder := manifest.Path{"spec", "workers", list, strconv.Itoa(i)}
			if entry["template"] != nil {
				holder = holder.With("template")
			}
			for _, part := range []string{bootstrapRole, infrastructureRole} {
				add(list+"/"+manifest.New(entry).Text("class")+"/"+part, holder.With(part))
			}
		}
	}
	return found
}

// WorkerLists are the lists of workers in a topology and in a class.
var WorkerLists = []string{"machineDeployments", "machinePools"}

// referenceFor returns an object's reference with a role, or an empty one.
func referenceFor(object *manifest.Object, role string) reference {
	for _, ref := range references(object) {
		if ref.role == role {
			return ref
		}
	}
	return reference{}
}

// copyFrom makes a reference of an object equal to that of its live form, with the server's defaults.
func (r reference) copyFrom(object, live *manifest.Object, current reference) {
	r.name.Set(object.Object, current.key.Name)
	if r.role != classRole && object.GetAPIVersion() == live.GetAPIVersion() {
		own, _ := r.name[:len(r.name)-1].In(object.Object).(map[string]any)
		fields, _ := current.name[:len(current.name)-1].In(live.Object).(map[string]any)
		maps.Copy(own, fields)
	}
}

// Referent returns what the reference at a path names, in the object's own namespace.
func Referent(object *manifest.Object, path ...string) manifest.Key {
	fields, _ := manifest.Path(path).In(object.Object).(map[string]any)
	return manifest.Key{GroupKind: kinds.Referent(fields), Namespace: object.GetNamespace(), Name: manifest.New(fields).Text("name")}
}

// Templates returns what an object's machines, or its cluster, are made from.
func Templates(object *manifest.Object) []manifest.Key {
	var keys []manifest.Key
	for _, ref := range references(object) {
		keys = append(keys, ref.key)
	}
	return keys
}

func isTemplate(kind string) bool {
	return strings.HasSuffix(kind, "Template") || kind == kinds.ClusterClass.Kind
}

// Mentions reports whether an object's spec names another object. A reference that states no kind
// is taken to name a Secret or a ConfigMap, if the name of its field says so.
func Mentions(object *manifest.Object, key manifest.Key) (found bool) {
	manifest.Walk(object.Object["spec"], func(path manifest.Path, content any) {
		if content != key.Name || len(path) == 0 {
			return
		}
		holder, _ := path[:len(path)-1].In(object.Object["spec"]).(map[string]any)
		fields := manifest.New(holder)
		kind, namespace, own := fields.Text("kind"), fields.Text("namespace"), object.GetNamespace()
		field := strings.ToLower(path[max(len(path)-2, 0):].String())
		byKind := kind == key.Kind && path[len(path)-1] == "name"
		fieldFits := strings.Contains(field, strings.ToLower(key.Kind)) || strings.HasSuffix(field, "ref.name")
		byField := kind == "" && fieldFits && (key.GroupKind == kinds.Secret || key.GroupKind == kinds.ConfigMap)
		inNamespace := key.Namespace == "" || own == "" || key.Namespace == cmp.Or(namespace, own)
		found = found || inNamespace && (byKind || byField)
	})
	return found
}
