package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// ClassOf returns the ClusterClass that a Cluster of either API version names. The name is "" for
// other objects, and the namespace is "" where it is the Cluster's own.
func ClassOf(object *manifest.Object) (name, namespace string) {
	if object.GroupKind() != Cluster {
		return "", ""
	}
	name = object.Text(ClassNamePath(object)...)
	namespace = object.Text("spec", "topology", "classRef", "namespace")
	if namespace == "" {
		namespace = object.Text("spec", "topology", "classNamespace")
	}
	return name, namespace
}

// ClassNamePath returns the field in which a Cluster names its class, which differs between the API versions.
func ClassNamePath(cluster *manifest.Object) manifest.Path {
	if path := (manifest.Path{"spec", "topology", "classRef", "name"}); cluster.Text(path...) != "" {
		return path
	}
	return manifest.Path{"spec", "topology", "class"}
}

// Referent returns the kind that a reference of either contract names. It is empty for other maps.
func Referent(reference map[string]any) schema.GroupKind {
	fields := manifest.New(reference)
	group := fields.Text("apiGroup")
	if group == "" {
		group = fields.GroupKind().Group
	}
	return schema.GroupKind{Group: group, Kind: fields.GetKind()}
}
