package lcm

import (
	"context"
	"errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// ScaleOptions give a cluster's new size. A nil count stays as it is.
type ScaleOptions struct {
	ClusterRef
	ControlPlaneMachineCount, WorkerMachineCount *int
	// NodePool names one group of workers. Without it the count is spread over all of them.
	NodePool string
}

// ScaleCluster sets the numbers of a cluster's machines, and does not wait for them.
func (c *Client) ScaleCluster(ctx context.Context, options ScaleOptions) error {
	if options.ControlPlaneMachineCount == nil && options.WorkerMachineCount == nil {
		return errors.New("neither the control plane nor the workers have a new count")
	}
	return withCluster(ctx, c, options.ClusterRef, func(call *call, cluster *workload.Cluster) error {
		err := cluster.Scale(ctx, options.ControlPlaneMachineCount, options.WorkerMachineCount, options.NodePool)
		if err == nil {
			call.notify.Stepf("Cluster %s is being scaled.", options.Name)
		}
		return err
	})
}
