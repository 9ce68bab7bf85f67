package lcm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ScaleOptions give a cluster's new size. A nil count stays as it is.
type ScaleOptions struct {
	ClusterRef
	ControlPlaneMachineCount, WorkerMachineCount *int
	// NodePool names one group of workers. Without it the count is spread over all of them.
	NodePool string
	// Validation is for the policies of the BOM. With ValidateOff, no BOM is loaded.
	Validation Validation
	// Review, if not nil, is shown the plan before anything changes. Confirm is asked if that deletes machines.
	Review  func(*ClusterDiff)
	Confirm Confirm
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// ScaleCluster sets the numbers of a cluster's machines.
func (c *Client) ScaleCluster(ctx context.Context, options ScaleOptions) error {
	if options.ControlPlaneMachineCount == nil && options.WorkerMachineCount == nil {
		return errors.New("neither the control plane nor the workers have a new count")
	}
	if err := validate.Mode(options.Validation).Check(); err != nil {
		return err
	}
	return perform(c, noInputs, func(call *call) error {
		cluster, err := options.open(ctx, call.notify, options.Timeout)
		if err != nil {
			return err
		}
		size := apply.Size{ControlPlane: options.ControlPlaneMachineCount, Workers: options.WorkerMachineCount, Pool: options.NodePool}
		change, err := apply.Scale(ctx, cluster, size, call.judge(ctx, validate.Mode(options.Validation)))
		if err == nil {
			_, err = procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
		}
		return err
	})
}

// judge returns what holds a scale to the BOM's policies, or nil.
func (c *call) judge(ctx context.Context, mode validate.Mode) apply.Judge {
	if mode == validate.Off {
		return nil
	}
	return func(stored *state.Revision, before, after []*manifest.Object) error {
		loaded, err := c.loadBOM(ctx)
		if err != nil {
			return message.WithHint(err, message.Hint{
				CommandLine: "to scale without the BOM's policies, pass --validate off",
				API:         "to scale without the BOM's policies, set ValidateOff",
			})
		}
		stored = cmp.Or(stored, new(state.Revision))
		bundles := convertAll(stored.Bundles, func(bundle state.Bundle) string { return bundle.Name })
		// A policy may take its parameters from another object of the manifest.
		live := manifest.NewIndex(before)
		others := slices.DeleteFunc(stored.Objects(), func(object *manifest.Object) bool { return live[object.Key()] != nil })
		before, after = slices.Concat(before, others), slices.Concat(after, others)
		return c.generator(loaded).EnforcePolicies(ctx, before, after, stored.Layer(), bundles, mode)
	}
}
