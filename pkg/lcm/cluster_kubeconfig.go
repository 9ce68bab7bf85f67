package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// GetKubeconfig returns the kubeconfig of a cluster's administrator.
func (c *Client) GetKubeconfig(ctx context.Context, ref ClusterRef) (kubeconfig []byte, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) (err error) {
		kubeconfig, err = cluster.Kubeconfig(ctx)
		return err
	})
	return kubeconfig, err
}

// ExportKubeconfig merges that kubeconfig into a file, which only its owner may then read.
func (c *Client) ExportKubeconfig(ctx context.Context, ref ClusterRef, file string) error {
	return withCluster(ctx, c, ref, func(call *call, cluster *workload.Cluster) error {
		kubeconfig, err := cluster.Kubeconfig(ctx)
		if err != nil {
			return err
		}
		return kube.ExportKubeconfig(ctx, kubeconfig, file, call.notify)
	})
}
