package state

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Normalize returns rendered objects in the form in which they are applied and compared: without nulls,
// which server-side apply refuses, without a status, and with a Secret's entries as the server stores them.
func Normalize(objects []*manifest.Object) []*manifest.Object {
	normalized := make([]*manifest.Object, len(objects))
	for i, object := range objects {
		copied := object.Copy()
		manifest.Walk(copied.Object, func(_ manifest.Path, content any) {
			if fields, isMap := content.(map[string]any); isMap {
				maps.DeleteFunc(fields, func(_ string, item any) bool { return item == nil })
			}
		})
		delete(copied.Object, "status")
		for _, name := range []string{"creationTimestamp", "resourceVersion", "uid", "generation", "managedFields"} {
			unstructured.RemoveNestedField(copied.Object, "metadata", name)
		}
		if copied.GroupKind() == kinds.Secret {
			for name, content := range kinds.SecretData(copied) {
				copied.Put(content, "data", name)
			}
			delete(copied.Object, "stringData")
		}
		normalized[i] = copied
	}
	return normalized
}

// Snapshot returns a live object as a manifest would have it, without what the server and the controllers keep in it.
func Snapshot(live *manifest.Object) *manifest.Object {
	copied := live.Copy()
	delete(copied.Object, "status")
	copied.Object["metadata"] = map[string]any{"name": live.GetName(), "namespace": live.GetNamespace()}
	copied.SetLabels(live.GetLabels())
	copied.SetAnnotations(live.GetAnnotations())
	return copied
}

// commonPart returns what two manifests agree on.
func commonPart(a, b []*manifest.Object) (common []*manifest.Object) {
	others := manifest.NewIndex(b)
	for _, object := range a {
		if other := others[object.Key()]; other != nil {
			shared := manifest.New(commonFields(object.Object, other.Object))
			shared.SetAPIVersion(other.GetAPIVersion())
			common = append(common, shared)
		}
	}
	return common
}

func commonFields(a, b map[string]any) map[string]any {
	common := map[string]any{}
	for name, content := range a {
		fields, isMap := content.(map[string]any)
		if other, isOtherMap := b[name].(map[string]any); isMap && isOtherMap {
			common[name] = commonFields(fields, other)
		} else if value.Equals(value.NewValueInterface(content), value.NewValueInterface(b[name])) {
			common[name] = content
		}
	}
	return common
}
