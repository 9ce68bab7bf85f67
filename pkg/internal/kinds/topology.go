package kinds

import (
	"cmp"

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
