package lcm

import (
	"context"
	"errors"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// ScaleOptions give a cluster's new size. A nil count stays as it is.
type ScaleOptions struct {
	ClusterRef
	ControlPlaneMachineCount, WorkerMachineCount *int
	// NodePool names one group of workers. Without it the count is spread over all of them.
	NodePool string
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// ScaleCluster sets the numbers of a cluster's machines.
func (c *Client) ScaleCluster(ctx context.Context, options ScaleOptions) error {
	if options.ControlPlaneMachineCount == nil && options.WorkerMachineCount == nil {
		return errors.New("neither the control plane nor the workers have a new count")
	}
	return withCluster(ctx, c, options.ClusterRef, func(_ *call, cluster *workload.Cluster) error {
		size := apply.Size{ControlPlane: options.ControlPlaneMachineCount, Workers: options.WorkerMachineCount, Pool: options.NodePool}
		change, err := apply.Scale(ctx, cluster, size)
		if err != nil {
			return err
		}
		change.Warn()
		return change.Run(ctx, upToDateIf(options.Wait), deadline(options.Timeout))
	})
}
