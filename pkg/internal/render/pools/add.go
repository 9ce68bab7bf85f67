package pools

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Plan is a rendered plan that can be rendered again.
type Plan struct {
	Objects []*manifest.Object
	// Render renders it with some values over the cluster's.
	Render func(values.Layer) ([]*manifest.Object, error)
	// Offer gives settings to the adapters of a group's objects.
	Offer func(nodes.Group, nodes.Settings) (nodes.Outcome, error)
	// HasMachineTaints reports whether the values turn TaintGate on.
	HasMachineTaints func() bool
}

// Add returns the plan's objects with those of the pools.
func Add(plan Plan, list []Pool) ([]*manifest.Object, error) {
	objects := make([]*manifest.Object, len(plan.Objects))
	for i, object := range plan.Objects {
		objects[i] = clone(object)
	}
	for _, pool := range list {
		var err error
		objects, err = pool.add(plan, objects)
		if err != nil {
			return nil, fmt.Errorf("node pool %s: %w", pool.Name, err)
		}
	}
	return objects, nil
}

func (p Pool) add(plan Plan, objects []*manifest.Object) ([]*manifest.Object, error) {
	base, err := findWorkers(plan.Objects, p.From)
	if err != nil {
		return nil, err
	}
	own, err := p.render(plan, base)
	if err != nil {
		return nil, err
	}
	own.group, own.bootstrap, own.infrastructure = clone(own.group), clone(own.bootstrap), clone(own.infrastructure)
	cluster := first(objects, kinds.Cluster.Kind, "")
	name := cluster.GetName() + "-" + p.Name
	if len(name) > validation.LabelValueMaxLength {
		return nil, fmt.Errorf("%s is longer than %d characters; shorten the pool's name", name, validation.LabelValueMaxLength)
	}
	copies := ownReferents(own, base, name)
	var added []*manifest.Object
	if own.list == "" {
		own.referents = slices.Concat(own.referents, copies)
		added, err = p.plainObjects(own, name, objects, plan)
	} else {
		added, err = p.addEntry(own, base, name, objects, plan)
	}
	added = append(added, copies...)
	for _, object := range added {
		if first(objects, object.GetKind(), object.GetName()) != nil {
			return nil, fmt.Errorf("the plan has %s already; choose another name", object)
		}
	}
	return append(objects, added...), err
}

// render returns the workers with the pool's values, and refuses a value that changes nothing in them.
func (p Pool) render(plan Plan, base workers) (workers, error) {
	with := func(layer values.Layer) ([]*manifest.Object, workers, error) {
		if len(layer) == 0 {
			return plan.Objects, base, nil
		}
		objects, err := plan.Render(layer)
		if err != nil {
			return nil, workers{}, err
		}
		found, err := findWorkers(objects, p.From)
		return objects, found, err
	}
	whole, own, err := with(p.Values)
	if err != nil {
		return own, err
	}
	matters := func(key string, value *values.Value) bool {
		without := maps.Clone(p.Values)
		delete(without, key)
		objects, other, err := with(without)
		if err != nil || !other.equal(own) {
			return true
		}
		if !slices.EqualFunc(objects, whole, func(a, b *manifest.Object) bool { return reflect.DeepEqual(a.Object, b.Object) }) {
			return false // it changes only other objects
		}
		// The value may equal the cluster's, so another one is tried.
		_, other, err = with(values.One(key, value.Text+"0", value.Source).Over(p.Values))
		return err != nil || !other.equal(own)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Values)) {
		if value := cmp.Or(p.Values[key], &values.Value{Key: key}); !matters(key, value) {
			return own, fmt.Errorf("%s changes nothing in the plan's workers; correct it, or give it to the whole cluster", value.Key)
		}
	}
	return own, nil
}

func clone(object *manifest.Object) *manifest.Object {
	if object == nil {
		return nil
	}
	copied := *object
	copied.Object = runtime.DeepCopyJSON(object.Object)
	return &copied
}

// setLabelAndSize gives a group, or an entry of the topology, the pool's label and size.
// spec is the map that has its replicas.
func (p Pool) setLabelAndSize(group *manifest.Object, spec map[string]any) {
	group.Put(p.Name, "metadata", "labels", kinds.NodePoolLabel)
	annotations, _ := manifest.Path{"metadata", "annotations"}.In(group.Object).(map[string]any)
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return strings.HasPrefix(key, contract.AutoscalerPrefix) })
	switch {
	case p.Min != nil:
		group.Put(strconv.Itoa(*p.Min), "metadata", "annotations", contract.AutoscalerPrefix+"min-size")
		group.Put(strconv.Itoa(*p.Max), "metadata", "annotations", contract.AutoscalerPrefix+"max-size")
		delete(spec, "replicas")
		if *p.Min == 0 {
			p.describeNodes(group)
		}
	case p.Replicas != nil:
		spec["replicas"] = int64(*p.Replicas)
	case p.Values[values.WorkerCount] == nil:
		spec["replicas"] = int64(1)
	}
}

// describeNodes tells the autoscaler the labels and taints of a group, since without a node it has no other way to learn them.
func (p Pool) describeNodes(group *manifest.Object) {
	var labels []string
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		labels = append(labels, key+"="+p.Labels[key])
	}
	for name, items := range map[string][]string{"labels": labels, "taints": p.Taints} {
		path := manifest.Path{"metadata", "annotations", "capacity.cluster-autoscaler.kubernetes.io/" + name}
		if len(items) > 0 {
			group.Put(strings.TrimPrefix(group.Text(path...)+","+strings.Join(items, ","), ","), path...)
		}
	}
}
