package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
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

// Scale plans a cluster's new size. It renders nothing, so no other change comes with it.
func Scale(ctx context.Context, cluster *workload.Cluster, size Size) (*Change, error) {
	c, err := forCluster(ctx, cluster)
	if apierrors.IsForbidden(err) {
		// Scaling needs no right to Secrets.
		err = cluster.CheckAlive()
	}
	if err != nil {
		return nil, err
	}
	drift, err := c.driftWarnings(ctx)
	if err != nil {
		return nil, err
	}
	asked := plan.Count{Set: true, Given: true}
	c.request = plan.Request{
		Stored: c.snapshotGroups(), Desired: c.snapshotGroups(),
		Counts: plan.Counts{ControlPlane: asked, Workers: asked},
	}
	c.markPartial(c.request.Desired...)
	c.scaled = map[string]int{}
	if c.Record != nil {
		maps.Copy(c.scaled, c.Record.Scaled)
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
	if err != nil {
		return nil, err
	}
	c.Warnings = append(c.Warnings, drift...)
	return c, nil
}

// driftWarnings names the fields of the stored manifest that others have changed, counts aside.
func (c *Change) driftWarnings(ctx context.Context) (warnings []string, err error) {
	if c.Record == nil || c.Record.Pending != nil || c.Record.Applied.Manifest == nil {
		return nil, nil
	}
	c.request = plan.Request{Stored: c.Record.Applied.Objects(), Desired: c.Record.Applied.Objects()}
	if err := c.makePlan(ctx); err != nil {
		return nil, err
	}
	for _, drift := range c.Drift {
		warnings = append(warnings, drift.String()+", and is kept")
	}
	return warnings, nil
}

func (c *Change) scaleControlPlane(ctx context.Context, count int) error {
	plane, topology := c.Cluster.ControlPlane, c.Cluster.HasTopology()
	// Core may have yet to make a topology's control plane.
	if plane == nil && !topology || plane != nil && (manifest.Path{"spec", "replicas"}).In(plane.Object) == nil {
		return fmt.Errorf("cluster %s has no control plane with a number of machines", c.Name)
	}
	if count < 1 {
		return errors.New("a control plane needs at least one machine")
	}
	c.scaled[values.ControlPlaneCount] = count
	if !topology {
		find(c.request.Desired, plane.Key()).Put(int64(count), "spec", "replicas")
		return nil
	}
	clusterIn(c.request.Desired).Put(int64(count), "spec", "topology", "controlPlane", "replicas")
	if plane == nil {
		return nil
	}
	// The Cluster would take a count that its control plane then refuses.
	trial := manifest.New(map[string]any{"apiVersion": plane.GetAPIVersion(), "kind": plane.GetKind()})
	trial.Put(int64(count), "spec", "replicas")
	trial.SetNamespace(plane.GetNamespace())
	trial.SetName(plane.GetName())
	_, err := c.client.Apply(ctx, trial, kube.DryRun)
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
		pools = append(pools, pool{name: name, fields: fields, autoscaled: plan.IsAutoscaled(group), added: plan.PoolOf(group) != ""})
	}
	for _, list := range plan.WorkerLists {
		for _, fields := range clusterIn(c.request.Desired).Maps("spec", "topology", "workers", list) {
			entry := manifest.New(fields)
			add(entry.Text("name"), entry, fields)
		}
	}
	for _, worker := range c.Cluster.OwnWorkers() {
		fields, _ := find(c.request.Desired, worker.Key()).Object["spec"].(map[string]any)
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
		return nil, fmt.Errorf("cluster %s has only node pools; name one with --node-pool-name (it has: %s)", cluster, message.List(names))
	case name == "":
		return planned, nil
	}
	for _, candidate := range []string{name, cluster + "-" + name} {
		if i := slices.Index(names, candidate); i >= 0 {
			return all[i : i+1], nil
		}
	}
	return nil, fmt.Errorf("cluster %s has no node pool %q (it has: %s)%s",
		cluster, name, message.List(names), message.DidYouMean(name, names))
}

func (c *Change) scaleWorkers(count int, name string) error {
	all := c.pools()
	pools, err := choosePools(all, c.Name, name)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pools, func(p pool) bool { return p.autoscaled }); i >= 0 {
		return fmt.Errorf("an autoscaler sets the size of %s; change its limits, or name another pool with --node-pool-name", pools[i].name)
	}
	for i, p := range pools {
		share := (count + len(pools) - 1 - i) / len(pools)
		if len(pools) > 1 {
			c.client.Notify.Stepf("%s gets %s.", p.name, message.Count(share, "machine"))
		}
		p.fields["replicas"] = int64(share)
	}
	// A plan with several pools may give the variable's number to each, or spread it.
	if len(plannedPools(all)) == 1 && !pools[0].added {
		c.scaled[values.WorkerCount] = count
	}
	return nil
}
