package kinds

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// ClassOf returns the ClusterClass that a Cluster of either API version names. The name is "" for
// other objects, and the namespace is "" where it is the Cluster's own.
func ClassOf(object *manifest.Object) (name, namespace string) {
	if object.GroupKind() != Cluster {
		return "", ""
	}
	return cmp.Or(object.Text("spec", "topology", "classRef", "name"), object.Text("spec", "topology", "class")),
		cmp.Or(object.Text("spec", "topology", "classRef", "namespace"), object.Text("spec", "topology", "classNamespace"))
}

// Referent returns the kind that a reference of either contract names. It is empty for other maps.
func Referent(reference map[string]any) schema.GroupKind {
	fields := manifest.New(reference)
	return schema.GroupKind{Group: cmp.Or(fields.Text("apiGroup"), fields.GroupKind().Group), Kind: fields.GetKind()}
}
