package lcm

import (
	"context"
	"fmt"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// DeleteOptions name a cluster to delete, if Confirm agrees.
type DeleteOptions struct {
	ClusterRef
	Confirm Confirm
	// Wait returns only when it is gone, within Timeout, whose default is 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// DeleteCluster deletes a cluster with its machines and infrastructure.
func (c *Client) DeleteCluster(ctx context.Context, options DeleteOptions) error {
	return withCluster(ctx, c, options.ClusterRef, func(call *call, cluster *workload.Cluster) error {
		question := fmt.Sprintf("Delete cluster %s in namespace %s, with all its machines?", cluster.GetName(), cluster.GetNamespace())
		if err := asking(options.Confirm)(question); err != nil {
			return err
		}
		if err := cluster.Delete(ctx); err != nil {
			return err
		}
		call.notify.Stepf("Cluster %s is being deleted.", cluster.GetName())
		if !options.Wait {
			return nil
		}
		return cluster.AwaitGone(ctx, deadline(options.Timeout))
	})
}
