package pools

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// workers are what one group of a plan's workers is made from.
type workers struct {
	name string
	// group is a MachineDeployment, a MachinePool, or an entry of the topology's list.
	group *manifest.Object
	// list names that list, and is "" outside a topology.
	list string
	// bootstrap and infrastructure are nil where the manifest lacks them.
	bootstrap, infrastructure *manifest.Object
	// referents are the plan's objects that those two name.
	referents []*manifest.Object
	// variables holds the topology's variables that patch these workers.
	variables map[string]any
}

// templates returns those of the bootstrap config and the infrastructure that the manifest has.
func (w workers) templates() []*manifest.Object {
	return slices.DeleteFunc([]*manifest.Object{w.bootstrap, w.infrastructure}, func(object *manifest.Object) bool { return object == nil })
}

func (w workers) equal(other workers) bool {
	content := func(w workers) (all []map[string]any) {
		for _, object := range append([]*manifest.Object{w.group, w.bootstrap, w.infrastructure}, w.referents...) {
			if object != nil {
				all = append(all, object.Object)
			}
		}
		return append(all, w.variables)
	}
	return reflect.DeepEqual(content(w), content(other))
}

// findWorkers returns the workers called from, or for "" the first.
func findWorkers(objects []*manifest.Object, from string) (workers, error) {
	cluster := first(objects, kinds.Cluster.Kind, "")
	if cluster == nil {
		return workers{}, errors.New("the plan has no Cluster")
	}
	all := topologyWorkers(cluster, objects)
	for _, object := range objects {
		if contract.IsWorkers(object.GroupKind()) {
			all = append(all, workers{
				name: strings.TrimPrefix(object.GetName(), cluster.GetName()+"-"), group: object,
				bootstrap:      referent(objects, object, contract.BootstrapPath),
				infrastructure: referent(objects, object, contract.InfrastructurePath),
			})
		}
	}
	var names []string
	for _, w := range all {
		if from == "" || w.name == from || cluster.GetName()+"-"+w.name == from {
			w.referents = referentsOf(w, objects)
			return w, nil
		}
		names = append(names, w.name)
	}
	if len(all) == 0 {
		return workers{}, errors.New("the plan has no workers to follow; choose a plan that has")
	}
	return workers{}, fmt.Errorf("the plan has no workers called %q (it has: %s)%s",
		from, message.List(names), message.DidYouMean(from, names))
}

// first returns the object of a kind and name, or nil. The name "" fits any object of Cluster API's core group.
func first(objects []*manifest.Object, kind, name string) *manifest.Object {
	for _, object := range objects {
		if object.GetKind() == kind && (object.GetName() == name || name == "" && object.GroupKind().Group == kinds.CoreGroup) {
			return object
		}
	}
	return nil
}

func referent(objects []*manifest.Object, holder *manifest.Object, ref manifest.Path) *manifest.Object {
	return first(objects, holder.Text(ref.With("kind")...), holder.Text(ref.With("name")...))
}
