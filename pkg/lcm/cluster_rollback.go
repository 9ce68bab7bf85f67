package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
)

// RollbackOptions name a cluster, and the revision to which it goes back.
type RollbackOptions struct {
	ClusterRef
	// Revision is a number of ClusterHistory. The default is the last revision that finished before the current one.
	Revision int
	// ForceConflicts and Overwrite are as in ChangeOptions.
	ForceConflicts, Overwrite bool
	// Review, if not nil, is shown the plan before anything changes. Confirm is asked if that has an impact.
	Review  func(*ClusterDiff)
	Confirm Confirm
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// RollbackCluster applies a revision's stored manifest and inputs as a new revision, and keeps what others changed.
// It loads no BOM. The Kubernetes version goes back only if no node runs the newer one.
func (c *Client) RollbackCluster(ctx context.Context, options RollbackOptions) (*ClusterDiff, error) {
	return run(c, noInputs, func(call *call) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call)
		if err != nil {
			return nil, err
		}
		return procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
	})
}

// DiffRollback returns what RollbackCluster would do, and changes nothing. If no option could make the change
// possible, it returns the reason beside the diff.
func (c *Client) DiffRollback(ctx context.Context, options RollbackOptions) (*ClusterDiff, error) {
	return run(c, noInputs, func(call *call) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call)
		if err != nil {
			return nil, err
		}
		change.Warn()
		return publicDiff(change), change.Refused()
	})
}

func (options RollbackOptions) plan(ctx context.Context, call *call) (*apply.Change, error) {
	cluster, err := options.open(ctx, call.notify, options.Timeout)
	if err != nil {
		return nil, err
	}
	return apply.Rollback(ctx, cluster, options.Revision, plan.Allow{Edits: options.ForceConflicts, Shared: options.Overwrite})
}
