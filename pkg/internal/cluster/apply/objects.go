package apply

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

func find(objects []*manifest.Object, key manifest.Key) *manifest.Object {
	if index := slices.IndexFunc(objects, func(object *manifest.Object) bool { return object.Key() == key }); index >= 0 {
		return objects[index]
	}
	return nil
}

func clusterIn(objects []*manifest.Object) *manifest.Object {
	for _, object := range objects {
		if object.GroupKind() == kinds.Cluster {
			return object
		}
	}
	return nil
}
