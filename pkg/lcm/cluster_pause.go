package lcm

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// PauseCluster makes the controllers leave a cluster alone. Its nodes keep running.
func (c *Client) PauseCluster(ctx context.Context, ref ClusterRef) error {
	return withCluster(ctx, c, ref, func(call *call, cluster *workload.Cluster) error {
		if err := cluster.SetPaused(ctx, true, move.CheckNotMoving); err != nil {
			return err
		}
		call.notify.Stepf("Cluster %s is paused.", cluster.GetName())
		return nil
	})
}

// ResumeOptions name a paused cluster.
type ResumeOptions struct {
	ClusterRef
	// Confirm is asked if someone has deleted the cluster, since resuming then destroys it.
	Confirm Confirm
}

// ResumeCluster ends a cluster's pause. It refuses one that a move has paused, which would then have two managers.
func (c *Client) ResumeCluster(ctx context.Context, options ResumeOptions) error {
	return withCluster(ctx, c, options.ClusterRef, func(call *call, cluster *workload.Cluster) error {
		paused := cluster.Paused()
		if len(paused) > 0 && paused[0] == cluster.Object && cluster.IsDeleting() {
			question := fmt.Sprintf("Someone has deleted cluster %s, so this %s. Resume it on %s?",
				cluster.GetName(), cluster.DeletionImpact(), cluster.Client.Place())
			if err := apply.Ask(options.Confirm, question); err != nil {
				return err
			}
		}
		if err := cluster.SetPaused(ctx, false, move.CheckNotMoving); err != nil {
			return err
		}
		for _, group := range paused {
			if group != cluster.Object {
				call.notify.Warnf("%v", workload.PausedError(group))
			}
		}
		call.notify.Stepf("Cluster %s is resumed.", cluster.GetName())
		return nil
	})
}
