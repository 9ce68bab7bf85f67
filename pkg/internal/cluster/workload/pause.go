package workload

import (
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// IsPaused reports whether the controllers leave an object alone.
func IsPaused(object *manifest.Object) bool {
	_, annotated := object.GetAnnotations()[kinds.CoreGroup+"/paused"]
	return annotated || manifest.Path{"spec", "paused"}.In(object.Object) == true
}

// Paused returns the Cluster and those of its groups that are paused.
func (c *Cluster) Paused() []*manifest.Object {
	objects := append([]*manifest.Object{c.Object}, c.Groups()...)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return !IsPaused(object) })
}

// PausedError says that an object is paused, and how to end that.
func PausedError(object *manifest.Object) error {
	return fmt.Errorf("%s is paused, so its controllers change nothing; "+
		"remove its spec.paused, or its annotation cluster.x-k8s.io/paused", object)
}
