package apply

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/render/pools"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A PoolEdit changes one item of a cluster's stored NODE_POOLS.
type PoolEdit struct {
	Name string
	// Resizes says that the user has named the pool's size, which then wins over a scale.
	Resizes bool
	Edit    func([]pools.Pool) ([]pools.Pool, error)
}

// EditPool plans a change of one node pool, and refuses it if it would replace other machines.
func EditPool(ctx context.Context, cluster *workload.Cluster, o Options, edit PoolEdit) (*Change, error) {
	c, err := forCluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if c.Record == nil {
		return nil, noRecordError(c.Name)
	}
	var list []pools.Pool
	if stored := c.Record.Latest().Layer()[values.NodePools]; stored != nil {
		list, err = pools.Parse(*stored)
	}
	if err == nil {
		list, err = edit.Edit(list)
	}
	if err != nil {
		return nil, err
	}
	top := values.One(values.Namespace, c.Namespace, values.Stored)
	top[values.NodePools] = nil // a nil entry hides the stored value
	if len(list) > 0 {
		top[values.NodePools] = &values.Value{Key: values.NodePools, Text: pools.Encode(list), Structured: true, Source: values.Stored}
	}
	o.Values = o.Values.Under(top)
	if edit.Resizes {
		o.resizedPool = edit.Name
	}
	if err := c.prepareStored(ctx, o); err != nil {
		return nil, err
	}
	for _, rollout := range c.Rollouts {
		if rollout.Effect != plan.MayReplace && plan.PoolOf(rollout.Group) != edit.Name {
			c.Refusals = append(c.Refusals, fmt.Sprintf("the stored inputs and this BOM would also change the machines of %s; "+
				"first run `lcm cluster apply --reuse-values`", rollout.Group))
		}
	}
	return c, nil
}
