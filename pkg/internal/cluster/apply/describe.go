package apply

import (
	"maps"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Fields returns the changes of a step. Those of a new object are all its content.
func (c *Change) Fields(step plan.Step) []diff.Field {
	changes := step.Changes
	if step.Action == diff.Create {
		paths := []fieldpath.Path{fieldpath.MakePathOrDie("metadata", "labels"), fieldpath.MakePathOrDie("metadata", "annotations")}
		for _, name := range slices.Sorted(maps.Keys(step.Object.Object)) {
			if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) {
				paths = append(paths, fieldpath.MakePathOrDie(name))
			}
		}
		for _, path := range paths {
			if content := plan.At(step.Object, path); content != nil {
				changes = append(changes, plan.Change{Path: path, To: content})
			}
		}
	}
	fields := make([]diff.Field, len(changes))
	for i, change := range changes {
		fields[i] = c.Field(step.Object, change)
	}
	return fields
}

// Field returns one change of an object.
func (c *Change) Field(object *manifest.Object, change plan.Change) diff.Field {
	return diff.NewField(object, plan.PathText(change.Path), change.From, change.To, c.Client.Notify)
}
