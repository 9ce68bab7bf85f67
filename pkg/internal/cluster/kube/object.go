package kube

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Inheritor owns the fields that lcm writes and that are not from a manifest, so that it never takes them for the manifest's.
const Inheritor = Manager + "-inherited"

// Owned reports whether lcm has applied an object.
func Owned(live *manifest.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == Manager || entry.Manager == Inheritor
	})
}

// Same reports whether two of the server's copies of an object differ only in its bookkeeping.
func Same(a, b *manifest.Object) bool {
	content := func(object *manifest.Object) map[string]any {
		fields := maps.Clone(object.Object)
		delete(fields, "status")
		annotations := object.GetAnnotations()
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		fields["metadata"] = fmt.Sprint(object.GetLabels(), annotations)
		return fields
	}
	return reflect.DeepEqual(content(a), content(b))
}
