package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// PathText writes a path as spec.topology.variables[name="a"].value.
func PathText(path fieldpath.Path) string { return strings.TrimPrefix(path.String(), ".") }

// At returns the value of an object's field. It is nil if either is absent.
func At(object *manifest.Object, path fieldpath.Path) any {
	if object == nil {
		return nil
	}
	var found any = object.Object
	for _, step := range path {
		found = child(found, step)
	}
	return found
}

func child(parent any, step fieldpath.PathElement) any {
	if step.FieldName != nil {
		fields, _ := parent.(map[string]any)
		return fields[*step.FieldName]
	}
	items, _ := parent.([]any)
	if index := indexOf(items, step); index >= 0 {
		return items[index]
	}
	return nil
}

// indexOf finds the entry of a list that a step names. An entry may leave part of its key to a default.
func indexOf(items []any, step fieldpath.PathElement) int {
	return slices.IndexFunc(items, func(item any) bool {
		if step.Key == nil {
			return step.Value != nil && same(item, (*step.Value).Unstructured())
		}
		fields, _ := item.(map[string]any)
		return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
			return fields[key.Name] != nil && !same(fields[key.Name], key.Value.Unstructured())
		})
	})
}

// put returns parent with a value at a path, or for nil without the field. Maps and lists that this
// empties go too, unless keep has them.
func put(parent any, path fieldpath.Path, content, keep any) any {
	if len(path) == 0 {
		return runtime.DeepCopyJSONValue(content)
	}
	step := path[0]
	old := child(parent, step)
	if old == nil && content == nil {
		return parent
	}
	kept := child(keep, step)
	updated := put(old, path[1:], content, kept)
	if len(path) > 1 && isEmpty(updated) && kept == nil {
		updated = nil
	}
	if step.FieldName == nil {
		items, _ := parent.([]any)
		return putEntry(items, indexOf(items, step), updated)
	}
	fields, _ := parent.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[*step.FieldName] = updated
	if updated == nil {
		delete(fields, *step.FieldName)
	}
	return fields
}

func putEntry(items []any, index int, entry any) []any {
	switch {
	case index < 0:
		return append(items, entry)
	case entry == nil:
		return slices.Delete(items, index, index+1)
	}
	items[index] = entry
	return items
}

func applyChanges(object *manifest.Object, changes []Change, desired *manifest.Object) {
	for _, change := range changes {
		put(object.Object, change.Path, change.To, desired.Object)
	}
}

// names returns the field names of a path, with "*" for an entry of a list.
func names(path fieldpath.Path) manifest.Path {
	steps := make(manifest.Path, len(path))
	for i, step := range path {
		steps[i] = "*"
		if step.FieldName != nil {
			steps[i] = *step.FieldName
		}
	}
	return steps
}

// within reports whether a path is, or leads through, one of some dotted paths.
func within(path fieldpath.Path, prefixes ...string) bool {
	steps := names(path)
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return steps.Within(strings.Split(prefix, ".")) })
}

// isContent reports whether a field is the manifest's to set, and not the server's bookkeeping.
func isContent(path fieldpath.Path) bool {
	return !within(path, "apiVersion", "kind", "status", "metadata", "stringData") ||
		len(path) > 2 && within(path, "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences")
}
