package folder

import (
	"reflect"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// The annotations that keep Flux and Argo CD from deleting an object that has left the folder.
const (
	fluxPrune, fluxKeeps   = "kustomize.toolkit.fluxcd.io/prune", "disabled"
	argoOptions, argoKeeps = "argocd.argoproj.io/sync-options", "Prune=false"
)

// markNeeded marks what a cluster's deletion needs. Both tools would delete it at once, and the Cluster could never finish.
func markNeeded(objects []*manifest.Object) {
	prunable := contract.Prunable(objects)
	for _, object := range objects {
		if !prunable[object.Key()] {
			mark(object)
		}
	}
}

func mark(object *manifest.Object) {
	object.Put(fluxKeeps, "metadata", "annotations", fluxPrune)
	object.Put(strings.Join(append(otherOptions(object), argoKeeps), ","), "metadata", "annotations", argoOptions)
}

// otherOptions returns Argo CD's options for an object, apart from the one for pruning.
func otherOptions(object *manifest.Object) []string {
	options := strings.Split(object.Text("metadata", "annotations", argoOptions), ",")
	return slices.DeleteFunc(options, func(option string) bool {
		return option == "" || strings.HasPrefix(strings.TrimSpace(option), "Prune=")
	})
}

func isMarked(object *manifest.Object) bool {
	return object.Text("metadata", "annotations", fluxPrune) == fluxKeeps
}

// sameButForMarks compares the YAML of two objects, of which one may be from before there were marks.
func sameButForMarks(a, b []byte) bool {
	marked := func(text []byte) map[string]any {
		objects, _ := manifest.Parse("", text, nil) // lcm has encoded this one object
		mark(objects[0])
		return objects[0].Object
	}
	return reflect.DeepEqual(marked(a), marked(b))
}
