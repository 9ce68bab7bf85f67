package kinds

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// IsBuiltin reports whether an API group is one of Kubernetes' own.
func IsBuiltin(group string) bool {
	return group == CRD.Group || group == "apiregistration.k8s.io" || scheme.Scheme.IsGroupRegistered(group)
}

// GoType returns the type of one of Kubernetes' own kinds, or nil.
func GoType(gvk schema.GroupVersionKind) reflect.Type {
	if gvk == CRD.WithVersion("v1") {
		return reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]()
	}
	return scheme.Scheme.AllKnownTypes()[gvk]
}

// BuiltinKinds returns the names of Kubernetes' own kinds in a group.
func BuiltinKinds(group string) []string {
	var names []string
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if gvk.Group == group {
			names = append(names, gvk.Kind)
		}
	}
	return names
}
