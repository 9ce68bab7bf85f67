package plan

import (
	"cmp"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Counts say what the inputs hold on the numbers of machines. A manifest has a number even where
// no input sets one, and that default must not undo a scale.
type Counts struct {
	ControlPlane, Workers Count
	// Pools has that of each item of NODE_POOLS.
	Pools map[string]Count
	// InputsChanged says that values or overlays differ from the stored ones, so that a changed number comes from them.
	InputsChanged bool
}

// A Count says where the number of a group's machines comes from.
type Count int

// The sources of a number.
const (
	// ByDefault says that no input sets it.
	ByDefault Count = iota
	// Dropped says that only the stored inputs did.
	Dropped
	// ByInput says that the inputs set it, and Given that this very call does.
	ByInput
	Given
)

// countAt returns the source of a field that is a number of machines.
func (c *comparison) countAt(path fieldpath.Path) (count Count, isCount bool) {
	key, steps := c.s.desired.Key(), names(path).String()
	isCluster := key.GroupKind == kinds.Cluster
	switch {
	case steps == "spec.replicas" && key == c.controlPlane, steps == "spec.topology.controlPlane.replicas" && isCluster:
		return c.Counts.ControlPlane, true
	case steps == "spec.replicas" && contract.IsWorkers(key.GroupKind):
		return c.Counts.ofWorkers(c.s.desired), true
	case isCluster && len(path) == 6 && within(path, "spec.topology.workers") && names(path)[5] == "replicas":
		// The path is spec.topology.workers.LIST[ENTRY].replicas.
		entry, _ := At(c.s.desired, path[:5]).(map[string]any)
		return c.Counts.ofWorkers(manifest.New(entry)), true
	}
	return ByDefault, false
}

func (c Counts) ofWorkers(group *manifest.Object) Count {
	if count, isPool := c.Pools[contract.PoolOf(group)]; isPool {
		return count
	}
	return c.Workers
}

// decideCount decides on a number of machines, or reports false if it is a field like any other:
//
//	the autoscaler    the inputs                                  the live number
//	takes over        drop the number                             is left to core, which keeps it within the limits
//	owns it           anything                                    stays
//	gives it up       give it in this call, or for a pool         changes
//	gives it up       do not                                      stays
//	has no part       do not set it                               stays
//	has no part       repeat a stored one that lcm has scaled     stays
//	has no part       set it                                      is decided like any field
func (c *comparison) decideCount(f field, count Count) bool {
	// The annotations are beside spec, or beside replicas in a topology's entry.
	path := f.path[:len(f.path)-1]
	if len(path) == 1 {
		path = nil
	}
	holder := func(object *manifest.Object) *manifest.Object {
		fields, _ := At(object, path).(map[string]any)
		return manifest.New(fields)
	}
	wasAutoscaled := contract.IsAutoscaled(holder(c.s.stored))
	autoscaled := contract.IsAutoscaled(holder(c.s.desired)) || contract.IsAutoscaled(holder(c.s.live)) && !wasAutoscaled
	isNamed := count == Given || count == ByInput && contract.PoolOf(holder(c.s.desired)) != ""
	byInput := count >= ByInput || count == ByDefault && f.changed && c.Counts.InputsChanged
	_, edited := c.editorOf(f)
	switch {
	case autoscaled && f.want == nil && f.was != nil, wasAutoscaled && !autoscaled && isNamed && f.want != nil:
		c.change(f)
	case autoscaled, wasAutoscaled, !byInput, f.want == nil, !edited && !f.changed && count != Given:
		c.kept = append(c.kept, f.path)
	default:
		return false
	}
	return true
}

// followLimits moves the size of each group into the autoscaler's new limits. The autoscaler itself would leave it outside.
func (p *planner) followLimits() {
	if p.live.Cluster == nil {
		return
	}
	remaining := manifest.NewIndex(p.remaining)
	// sized returns the object, or the entry of a topology, that has a group's limits and number.
	sized := func(objects manifest.Index, group *manifest.Object) *manifest.Object {
		object := objects[group.Key()]
		if contract.FollowsTopology(group) {
			object = contract.TopologyEntry(objects[p.live.Cluster.Key()], group)
		}
		return cmp.Or(object, new(manifest.Object))
	}
	for _, group := range p.live.Cluster.Workers {
		before, limits := sized(p.stored, group), contract.LimitsOf(sized(remaining, group))
		count, hasCount := group.Number("spec.replicas")
		// Where the manifest drops its number, core does this.
		_, hadCount := before.Number("spec.replicas", "replicas")
		_, keepsCount := sized(p.desired, group).Number("spec.replicas", "replicas")
		if hasCount && (!hadCount || keepsCount) && limits != contract.LimitsOf(before) && limits.Clamp(count) != count {
			p.resize(group, Change{Path: fieldpath.MakePathOrDie("spec", "replicas"), From: count, To: limits.Clamp(count)})
		}
	}
}

func (p *planner) resize(group *manifest.Object, change Change) {
	if p.plan.StepFor(group.Key()) == nil {
		p.plan.Steps = append(p.plan.Steps, Step{Action: diff.Update, Stage: Workers, Object: group.Copy(), Live: group})
	}
	step := p.plan.StepFor(group.Key())
	step.Action, step.Edit, step.Changes = diff.Update, true, append(step.Changes, change)
	put(step.Object.Object, change.Path, change.To, nil)
	if At(step.Body, change.Path) != nil {
		put(step.Body.Object, change.Path, change.To, nil)
	}
}
