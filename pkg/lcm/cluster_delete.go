package lcm

import (
	"context"
	"fmt"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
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
	return withCluster(ctx, c, options.ClusterRef, func(op *operation, _ *kube.Client, cluster *workload.Cluster) error {
		if err := ask(options.Confirm, fmt.Sprintf("Delete cluster %s in namespace %s, with all its machines?", cluster.GetName(), cluster.GetNamespace())); err != nil {
			return err
		}
		if err := cluster.Delete(ctx); err != nil {
			return err
		}
		if op.notify.Stepf("Cluster %s is being deleted.", cluster.GetName()); !options.Wait {
			return nil
		}
		return cluster.AwaitGone(ctx, deadline(options.Timeout, clusterTimeout))
	})
}
