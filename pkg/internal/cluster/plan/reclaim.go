package plan

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// DeletedWithAnnotation marks an object that a cluster's deletion has handed to the garbage collector. It names that cluster.
const DeletedWithAnnotation = "lcm." + kinds.CoreGroup + "/deleted-with"

// reclaim returns the changes that take such an object back for a cluster that needs it. All its owners are on their
// way out, so all are dropped. Controllers add those that it then has.
func reclaim(live *manifest.Object) (changes []Change) {
	mark := fieldpath.MakePathOrDie("metadata", "annotations", DeletedWithAnnotation)
	if At(live, mark) == nil {
		return nil
	}
	for _, path := range []fieldpath.Path{mark, fieldpath.MakePathOrDie("metadata", "ownerReferences")} {
		changes = append(changes, Change{Path: path, From: At(live, path)})
	}
	return changes
}
