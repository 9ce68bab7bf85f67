package apply

import (
	"fmt"
	"maps"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/render/pools"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// counts says where a rendering's numbers of machines come from, and returns the scales that still stand. isGiven
// reports whether a value counts as named in this call, and resizedPool names the pool whose size is.
func (s subject) counts(rendered Rendered, resizedPool string, isGiven func(values.Value) bool) (_ plan.Counts, scaled map[string]int) {
	var applied *state.Revision
	if s.Record != nil {
		applied, scaled = s.Record.Applied, maps.Clone(s.Record.Scaled)
	}
	used := rendered.Set.Used()
	count := func(name string) plan.Count {
		value := used[name]
		if applied == nil || applied.Values[name] != rendered.Values[name] || value != nil && isGiven(*value) {
			delete(scaled, name)
		}
		switch {
		case value != nil && isGiven(*value):
			return plan.Given
		case value != nil:
			return plan.ByInput
		case applied != nil && applied.Values[name] != state.Value{}:
			return plan.Dropped
		}
		return plan.ByDefault
	}
	counts := plan.Counts{
		ControlPlane: count(values.ControlPlaneCount), Workers: count(values.WorkerCount), Pools: map[string]plan.Count{},
		InputsChanged: applied != nil && !applied.SameInputs(rendered.Revision),
	}
	value, _ := rendered.Set.Given(values.NodePools)
	if fromEnvironment := used[values.NodePools]; fromEnvironment != nil {
		value = *fromEnvironment
	}
	list, _ := pools.Parse(value) // if this fails, the variable is the plan's own
	for _, pool := range list {
		switch {
		case pool.Name == resizedPool:
			counts.Pools[pool.Name] = plan.Given
		case pool.Replicas != nil || pool.Values[values.WorkerCount] != nil:
			counts.Pools[pool.Name] = plan.ByInput
		default:
			counts.Pools[pool.Name] = plan.ByDefault
		}
	}
	return counts, scaled
}

// warnOfAutoscaler says that a count in this call does not reach some workers.
func (c *Change) warnOfAutoscaler() {
	if c.Cluster == nil || c.Next == nil || c.request.Counts.Workers != plan.Given {
		return
	}
	for _, worker := range c.Cluster.Workers {
		after := worker
		if step := c.StepFor(worker.Key()); step != nil {
			after = step.Object
		}
		if step := c.StepFor(c.key()); step != nil && contract.FollowsTopology(worker) {
			after = contract.TopologyEntry(step.Object, worker)
		}
		if contract.IsAutoscaled(worker) && after != nil && contract.IsAutoscaled(after) && contract.PoolOf(worker) == "" {
			warning := fmt.Sprintf("an autoscaler sets the size of %s, so the given count does not apply to it", worker)
			c.Warnings = append(c.Warnings, warning)
		}
	}
}
