package apply

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/message"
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

// SetPool is EditPool for a change whose arguments are consent to what they do to the pool.
func SetPool(ctx context.Context, cluster *workload.Cluster, o Options, edit PoolEdit) (*Change, error) {
	c, err := EditPool(ctx, cluster, o, edit)
	if err != nil {
		return nil, err
	}
	c.ownImpact = c.impactOver(func() *Change {
		if replayed := c.replay(o); replayed.Revision != nil {
			return c.exactChange(Options{Renderer: o.Renderer}, replayed)
		}
		return nil
	})
	return c, nil
}

// EditPool plans a change of one node pool, and refuses it if it would replace other machines.
func EditPool(ctx context.Context, cluster *workload.Cluster, o Options, edit PoolEdit) (*Change, error) {
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var list []pools.Pool
	if stored := s.Record.Latest().Layer()[values.NodePools]; stored != nil {
		list, err = pools.Parse(*stored)
	}
	if err == nil {
		list, err = edit.Edit(list)
	}
	if err != nil {
		return nil, err
	}
	top := values.One(values.Namespace, s.Namespace, values.Stored)
	top[values.NodePools] = nil // a nil entry hides the stored value
	if len(list) > 0 {
		top[values.NodePools] = &values.Value{Key: values.NodePools, Text: pools.Encode(list), Structured: true, Source: values.Stored}
	}
	o.Values = o.Values.Under(top)
	if edit.Resizes {
		o.resizedPool = edit.Name
	}
	c, err := s.planOverStored(ctx, o)
	if err != nil {
		return nil, err
	}
	for _, change := range c.Impact.Machines {
		if change.Effect != contract.MayReplace && change.Pool != edit.Name {
			err := fmt.Errorf("the stored inputs and this BOM would also change the machines of %s", change.Group)
			c.Refusals = append(c.Refusals, message.WithHint(err, message.Hint{
				CommandLine: fmt.Sprintf("check the BOM, or first run `lcm cluster apply %s -n %s --reuse-values` with it",
					c.Name, c.Namespace),
				API: "first call ApplyCluster with ReuseValues",
			}))
		}
	}
	return c, nil
}
