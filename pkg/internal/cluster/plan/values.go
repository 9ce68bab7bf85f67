package plan

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

func same(a, b any) bool {
	return reflect.DeepEqual(a, b) || value.Equals(value.NewValueInterface(a), value.NewValueInterface(b))
}

func isEmpty(content any) bool {
	kind := reflect.ValueOf(content).Kind()
	return (kind == reflect.Map || kind == reflect.Slice) && reflect.ValueOf(content).Len() == 0
}

func isZero(content any) bool {
	return content == nil || isEmpty(content) || reflect.ValueOf(content).IsZero()
}

// covers reports whether have is what a server may make of want: with defaults added, empty values
// dropped, and references moved to another version of their API.
func covers(have, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, isMap := have.(map[string]any)
		for name, item := range want {
			if name == "apiVersion" && groupOf(fields[name]) == groupOf(item) {
				continue
			}
			if !covers(fields[name], item) {
				return false
			}
		}
		return isMap || have == nil
	case []any:
		items, _ := have.([]any)
		return slices.EqualFunc(items, want, covers)
	}
	return same(have, want) || have == nil && isZero(want)
}

func groupOf(apiVersion any) string {
	text, _ := apiVersion.(string)
	return schema.FromAPIVersionAndKind(text, "").Group
}
