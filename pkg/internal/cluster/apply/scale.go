package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Size has the numbers of machines that are to change.
type Size struct {
	ControlPlane, Workers *int
	// Pool names one group of workers. Without it they are spread over the plan's own, the remainder first.
	Pool string
}

// A Judge returns an error if the BOM's policies refuse a change of some objects. stored may be nil.
type Judge func(stored *state.Revision, before, after []*manifest.Object) error

// Scale plans a cluster's new size. It renders nothing, so no other change comes with it. judge may be nil.
func Scale(ctx context.Context, cluster *workload.Cluster, size Size, judge Judge) (*Change, error) {
	s, err := openRecord(ctx, cluster)
	// Scaling needs no right to Secrets.
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	drift, err := s.driftWarnings(ctx)
	if err != nil {
		return nil, err
	}
	target := plan.Target{Desired: s.snapshotGroups(), Counts: plan.Counts{ControlPlane: plan.Given, Workers: plan.Given}}
	c := &Change{subject: s, request: plan.Edit(s.snapshotGroups(), target, plan.Allow{}), scaled: map[string]int{}}
	c.ownImpact = c.wholeImpact
	var stored *state.Revision
	if s.Record != nil {
		stored = s.Record.Latest()
		maps.Copy(c.scaled, s.Record.Scaled)
	}
	if size.ControlPlane != nil {
		err = c.scaleControlPlane(ctx, *size.ControlPlane)
	}
	if size.Workers != nil && err == nil {
		err = c.scaleWorkers(*size.Workers, size.Pool)
	}
	if err == nil {
		err = c.prepare(ctx)
	}
	if err == nil && judge != nil && len(c.Steps) > 0 {
		err = judge(stored, c.Before, c.After)
	}
	if err != nil {
		return nil, err
	}
	c.Warnings = append(c.Warnings, drift...)
	return c, nil
}

// driftWarnings names the fields of the stored manifest that others have changed, counts aside.
func (s subject) driftWarnings(ctx context.Context) (warnings []string, err error) {
	if s.Record == nil || s.Record.Pending != nil || s.Record.Applied.Manifest == nil {
		return nil, nil
	}
	applied := s.Record.Applied.Objects()
	c := &Change{subject: s, request: plan.Upgrade(plan.History{Stored: applied}, plan.Target{Desired: applied}, plan.Allow{})}
	if err := c.makePlan(ctx); err != nil {
		return nil, err
	}
	for _, drift := range c.Drift {
		warnings = append(warnings, drift.String()+", and is kept")
	}
	return warnings, nil
}

func (c *Change) scaleControlPlane(ctx context.Context, count int) error {
	controlPlane, topology := c.Cluster.ControlPlane, c.Cluster.HasTopology()
	// Core may have yet to make a topology's control plane.
	if controlPlane == nil && !topology || controlPlane != nil && (manifest.Path{"spec", "replicas"}).In(controlPlane.Object) == nil {
		return fmt.Errorf("cluster %s has no control plane with a number of machines", c.Name)
	}
	if count < 1 {
		return errors.New("a control plane needs at least one machine")
	}
	c.scaled[values.ControlPlaneCount] = count
	if !topology {
		manifest.NewIndex(c.request.Desired)[controlPlane.Key()].Put(int64(count), "spec", "replicas")
		return nil
	}
	contract.ClusterIn(c.request.Desired).Put(int64(count), "spec", "topology", "controlPlane", "replicas")
	if controlPlane == nil {
		return nil
	}
	// The Cluster would take a count that its control plane then refuses.
	trial := manifest.New(map[string]any{"apiVersion": controlPlane.GetAPIVersion(), "kind": controlPlane.GetKind()})
	trial.Put(int64(count), "spec", "replicas")
	trial.SetNamespace(controlPlane.GetNamespace())
	trial.SetName(controlPlane.GetName())
	_, err := c.Client.Preview(ctx, trial)
	return err
}

// A pool is a group of workers: an object, or an entry of the topology.
type pool struct {
	name string
	// fields is the map that holds replicas.
	fields     map[string]any
	autoscaled bool
	// added says that it is of NODE_POOLS, and so has a size of its own.
	added bool
}

func (c *Change) pools() (pools []pool) {
	add := func(name string, group *manifest.Object, fields map[string]any) {
		isAdded := contract.PoolOf(group) != ""
		pools = append(pools, pool{name: name, fields: fields, autoscaled: contract.IsAutoscaled(group), added: isAdded})
	}
	for _, list := range contract.WorkerLists {
		for _, fields := range contract.ClusterIn(c.request.Desired).Maps("spec", "topology", "workers", list) {
			entry := manifest.New(fields)
			add(entry.Text("name"), entry, fields)
		}
	}
	desired := manifest.NewIndex(c.request.Desired)
	for _, worker := range c.Cluster.OwnWorkers() {
		fields, _ := desired[worker.Key()].Object["spec"].(map[string]any)
		if !worker.IsDeleting() {
			add(worker.GetName(), worker, fields)
		}
	}
	return pools
}

// plannedPools returns those that the plan has by itself, without NODE_POOLS.
func plannedPools(all []pool) []pool {
	return slices.DeleteFunc(slices.Clone(all), func(p pool) bool { return p.added })
}

// choosePools returns the pool with a name, which may lack the cluster's prefix. For "" it returns those of the plan itself.
func choosePools(all []pool, cluster, name string) ([]pool, error) {
	var names []string
	for _, p := range all {
		names = append(names, p.name)
	}
	switch planned := plannedPools(all); {
	case len(all) == 0:
		return nil, fmt.Errorf("cluster %s has no workers", cluster)
	case name == "" && len(planned) == 0:
		return nil, message.WithHint(fmt.Errorf("cluster %s has only node pools (%s)", cluster, message.List(names)),
			message.Hint{CommandLine: "name one with --node-pool-name", API: "name one in NodePool"})
	case name == "":
		return planned, nil
	}
	i, err := findPool(names, cluster, name)
	if err != nil {
		return nil, err
	}
	return all[i : i+1], nil
}

// findPool returns the index of a pool's name, which may be given with or without the cluster's prefix.
func findPool(names []string, cluster, name string) (int, error) {
	for _, candidate := range []string{name, cluster + "-" + name, strings.TrimPrefix(name, cluster+"-")} {
		if i := slices.Index(names, candidate); i >= 0 {
			return i, nil
		}
	}
	return 0, fmt.Errorf("cluster %s has no node pool %q (it has: %s)%s",
		cluster, name, message.List(names), message.DidYouMean(name, names))
}

func (c *Change) scaleWorkers(count int, name string) error {
	all := c.pools()
	pools, err := choosePools(all, c.Name, name)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pools, func(p pool) bool { return p.autoscaled }); i >= 0 {
		return message.WithHint(fmt.Errorf("an autoscaler sets the size of %s", pools[i].name), message.Hint{
			CommandLine: "change its limits, or name another pool with --node-pool-name",
			API:         "change its limits, or name another pool in NodePool",
		})
	}
	for i, p := range pools {
		share := (count + len(pools) - 1 - i) / len(pools)
		if len(pools) > 1 {
			c.Client.Notify.Stepf("%s gets %s.", p.name, message.Count(share, "machine"))
		}
		p.fields["replicas"] = int64(share)
	}
	// A plan with several pools may give the variable's number to each, or spread it.
	if len(plannedPools(all)) == 1 && !pools[0].added {
		c.scaled[values.WorkerCount] = count
	}
	return nil
}
