package pools

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// referentsOf returns the objects of a plan that the templates of some workers name, directly or through each other,
// such as a second template or a Secret with a file. The cluster's own objects are none.
func referentsOf(w workers, objects []*manifest.Object) (found []*manifest.Object) {
	cluster, index := contract.ClusterIn(objects), manifest.NewIndex(objects)
	for _, key := range []manifest.Key{cluster.Key(), contract.ControlPlaneOf(cluster), contract.InfrastructureOf(cluster)} {
		delete(index, key)
	}
	queue := w.templates()
	for _, object := range append(w.templates(), w.group) {
		delete(index, object.Key())
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, mention := range contract.Mentions(queue[0]) {
			for _, key := range mention.Among(index) {
				if key.Group != kinds.CoreGroup {
					found, queue = append(found, index[key]), append(queue, index[key])
					delete(index, key)
				}
			}
		}
	}
	return found
}

// ownReferents returns a copy of each referent that a pool's values have changed, or that names such a one, and makes the
// pool's templates name the copies. The others stay shared with the plan's workers.
func ownReferents(own, base workers, name string) (copies []*manifest.Object) {
	shared, referents := manifest.NewIndex(base.referents), make([]*manifest.Object, len(own.referents))
	for i, object := range own.referents {
		referents[i] = clone(object)
	}
	holders := slices.Concat(own.templates(), referents)
	// Each copy changes those that name it, which then need a copy too.
	for {
		i := slices.IndexFunc(referents, func(object *manifest.Object) bool {
			return shared[object.Key()] == nil || !reflect.DeepEqual(shared[object.Key()].Object, object.Object)
		})
		if i < 0 {
			return copies
		}
		object, copyName := referents[i], name
		// A bootstrap provider writes its data to the Secret with its config's name, and core has CLUSTER-ca and the like.
		if object.GroupKind() == kinds.Secret {
			copyName += "-secret"
		}
		hasSameKind := func(other *manifest.Object) bool { return other.GetKind() == object.GetKind() }
		if slices.ContainsFunc(slices.Concat(own.templates(), copies), hasSameKind) {
			copyName += "-" + strconv.Itoa(len(copies)+1)
		}
		for _, holder := range holders {
			for _, mention := range contract.Mentions(holder) {
				if mention.Names(object.Key()) {
					mention.Path.Set(holder.Object, copyName)
				}
			}
		}
		object.SetName(copyName)
		copies, referents = append(copies, object), slices.Delete(referents, i, i+1)
	}
}
