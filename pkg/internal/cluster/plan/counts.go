package plan

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Counts say what the inputs hold on the numbers of machines. A manifest has a number even where
// no input sets one, and that default must not undo a scale.
type Counts struct {
	ControlPlane, Workers Count
	// InputsChanged says that values or overlays differ from the stored ones, so that a changed number comes from them.
	InputsChanged bool
	// Pool names the node pool whose size this call gives.
	Pool string
}

// A Count is what is known of one of the two variables.
type Count struct {
	// Set says that the inputs have it, Given that this call's do, and Dropped that only the stored ones did.
	Set, Given, Dropped bool
}

// countAt returns the variable for a field that is a number of machines, or nil.
func (c *comparison) countAt(path fieldpath.Path) *Count {
	key, steps := c.s.desired.Key(), names(path).String()
	isCluster := key.GroupKind == kinds.Cluster
	switch {
	case steps == "spec.replicas" && key == c.plane, steps == "spec.topology.controlPlane.replicas" && isCluster:
		return &c.Counts.ControlPlane
	case steps == "spec.replicas" && IsWorkers(key.GroupKind):
		return c.Counts.ofWorkers(c.s.desired)
	case isCluster && len(path) == 6 && within(path, "spec.topology.workers") && names(path)[5] == "replicas":
		// The path is spec.topology.workers.LIST[ENTRY].replicas.
		entry, _ := At(c.s.desired, path[:5]).(map[string]any)
		return c.Counts.ofWorkers(manifest.New(entry))
	}
	return nil
}

func (c *Counts) ofWorkers(group *manifest.Object) *Count {
	if pool := PoolOf(group); pool != "" {
		return &Count{Set: true, Given: pool == c.Pool}
	}
	return &c.Workers
}

// PoolOf names the item of NODE_POOLS that gave a group of workers, or its entry in a topology. It is "" for the plan's own.
func PoolOf(group *manifest.Object) string {
	return group.Text("metadata", "labels", kinds.NodePoolLabel)
}

// decideCount decides on a number of machines, or reports false if it is a field like any other.
func (c *comparison) decideCount(f field, count *Count) bool {
	// The annotations are beside spec, or beside replicas in a topology's entry.
	holder := f.path[:len(f.path)-1]
	if len(holder) == 1 {
		holder = nil
	}
	scaledBy := func(object *manifest.Object) bool {
		fields, _ := At(object, holder).(map[string]any)
		return IsAutoscaled(manifest.New(fields))
	}
	autoscaled := scaledBy(c.s.desired) || scaledBy(c.s.live) && !scaledBy(c.s.stored)
	byInput := count.Set || f.changed && c.Counts.InputsChanged && !count.Dropped
	_, edited := c.editorOf(f)
	switch {
	case autoscaled && f.want == nil && f.was != nil:
		c.change(f)
	case autoscaled, !byInput, f.want == nil, !edited && !f.changed && !count.Given:
		c.kept = append(c.kept, f.path)
	default:
		return false
	}
	return true
}

// IsAutoscaled reports whether something else sets the size of a group of workers, or of its entry in a topology.
func IsAutoscaled(group *manifest.Object) bool {
	return slices.ContainsFunc([]string{"cluster-api-autoscaler-node-group-max-size", "replicas-managed-by"}, func(name string) bool {
		return group.Text("metadata", "annotations", kinds.CoreGroup+"/"+name) != ""
	})
}
