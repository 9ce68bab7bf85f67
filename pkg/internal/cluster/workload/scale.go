package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// An edit is a change to a live object.
type edit struct {
	object *manifest.Object
	change func(*manifest.Object)
}

func (c *Cluster) edit(ctx context.Context, mode kube.Mode, edits []edit) error {
	for _, e := range edits {
		if err := c.client.Edit(ctx, e.object, mode, e.change); err != nil {
			return err
		}
	}
	return nil
}

// A pool is a group of workers: an object, or an entry of the topology.
type pool struct {
	name  string
	owner *manifest.Object
	// fields returns the map that holds replicas in a copy of the owner.
	fields     func(owner *manifest.Object) map[string]any
	autoscaled bool
}

func (c *Cluster) pools() []pool {
	var pools []pool
	autoscaled := func(object *manifest.Object) bool {
		return object.Text("metadata", "annotations", kinds.CoreGroup+"/cluster-api-autoscaler-node-group-max-size") != "" ||
			object.Text("metadata", "annotations", kinds.CoreGroup+"/replicas-managed-by") != ""
	}
	for _, list := range []string{"machineDeployments", "machinePools"} {
		for _, entry := range c.Maps("spec", "topology", "workers", list) {
			name := manifest.New(entry).Text("name")
			pools = append(pools, pool{name: name, owner: c.Object, autoscaled: autoscaled(manifest.New(entry)), fields: func(owner *manifest.Object) map[string]any {
				for _, latest := range owner.Maps("spec", "topology", "workers", list) {
					if latest["name"] == name {
						return latest
					}
				}
				return map[string]any{}
			}})
		}
	}
	for _, worker := range c.ownWorkers() {
		pools = append(pools, pool{name: worker.GetName(), owner: worker, autoscaled: autoscaled(worker), fields: func(owner *manifest.Object) map[string]any {
			return owner.Object["spec"].(map[string]any)
		}})
	}
	return pools
}

// ownWorkers returns the workers that do not follow a topology.
func (c *Cluster) ownWorkers() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(c.Workers), func(worker *manifest.Object) bool {
		_, follows := worker.GetLabels()["topology."+kinds.CoreGroup+"/owned"]
		return follows
	})
}

// Scale sets the numbers of machines that are not nil. Without a pool's name, the workers are spread
// over all pools, the remainder first. Every change is tried on the server before the first is made.
func (c *Cluster) Scale(ctx context.Context, controlPlane, workers *int, poolName string) error {
	var edits, trials []edit
	if controlPlane != nil {
		// Core may have yet to make a topology's control plane.
		if c.ControlPlane == nil && !c.HasTopology() || c.ControlPlane != nil && (manifest.Path{"spec", "replicas"}).In(c.ControlPlane.Object) == nil {
			return fmt.Errorf("cluster %s has no control plane with a number of machines", c.GetName())
		}
		if *controlPlane < 1 {
			return errors.New("a control plane needs at least one machine")
		}
		direct := edit{c.ControlPlane, func(plane *manifest.Object) { plane.Put(int64(*controlPlane), "spec", "replicas") }}
		if edits = []edit{direct}; c.HasTopology() {
			// The Cluster would take a count that its control plane then refuses.
			if c.ControlPlane != nil {
				trials = edits
			}
			edits = []edit{{c.Object, func(cluster *manifest.Object) {
				cluster.Put(int64(*controlPlane), "spec", "topology", "controlPlane", "replicas")
			}}}
		}
	}
	if workers != nil {
		pools, err := c.choosePools(poolName)
		if err != nil {
			return err
		}
		for i, p := range pools {
			share := int64((*workers + len(pools) - 1 - i) / len(pools))
			if len(pools) > 1 {
				c.client.Notify.Stepf("%s gets %s.", p.name, message.Count(int(share), "machine"))
			}
			edits = append(edits, edit{p.owner, func(owner *manifest.Object) { p.fields(owner)["replicas"] = share }})
		}
	}
	if err := cmp.Or(c.checkAlive(), c.edit(ctx, kube.DryRun, append(trials, edits...))); err != nil {
		return err
	}
	return c.edit(ctx, kube.Real, edits)
}

func (c *Cluster) choosePools(name string) ([]pool, error) {
	var all []string
	pools := slices.DeleteFunc(c.pools(), func(p pool) bool {
		all = append(all, p.name)
		return name != "" && p.name != name && p.name != c.GetName()+"-"+name
	})
	switch index := slices.IndexFunc(pools, func(p pool) bool { return p.autoscaled }); {
	case len(all) == 0:
		return nil, fmt.Errorf("cluster %s has no workers", c.GetName())
	case len(pools) == 0:
		return nil, fmt.Errorf("cluster %s has no node pool %q (it has: %s)%s", c.GetName(), name, message.List(all), message.DidYouMean(name, all))
	case index >= 0:
		return nil, fmt.Errorf("an autoscaler sets the size of %s; change its limits, or name another pool with --node-pool-name", pools[index].name)
	}
	return pools, nil
}
