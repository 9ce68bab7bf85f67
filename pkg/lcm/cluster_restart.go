package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
)

// RestartOptions name the machines to replace. Without ControlPlane and NodePools they are all the cluster's.
type RestartOptions struct {
	ClusterRef
	ControlPlane bool
	// NodePools names groups of workers as ListNodePools does.
	NodePools []string
	// Review, if not nil, is shown the plan before anything changes. Confirm is then asked, unless it is nil.
	Review  func(*ClusterDiff)
	Confirm Confirm
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// RestartCluster replaces machines with like ones, which renews their certificates. Workers follow when the control plane is done.
func (c *Client) RestartCluster(ctx context.Context, options RestartOptions) (*ClusterDiff, error) {
	return run(c, noInputs, func(call *call) (*ClusterDiff, error) {
		cluster, err := options.open(ctx, call.notify, options.Timeout)
		if err != nil {
			return nil, err
		}
		change, err := apply.Restart(ctx, cluster, apply.Scope{ControlPlane: options.ControlPlane, Pools: options.NodePools})
		if err != nil {
			return nil, err
		}
		return procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
	})
}
