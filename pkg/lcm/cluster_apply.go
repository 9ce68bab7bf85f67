package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// ChangeOptions say which stored inputs a change drops, and what it may overwrite.
type ChangeOptions struct {
	// Unset names stored values, and RemoveOverlays stored overlays.
	Unset, RemoveOverlays []string
	// ForceConflicts allows overwriting fields that someone else set.
	ForceConflicts bool
	// Overwrite allows changes to objects that other clusters use.
	Overwrite bool
	// AllowDowngrade allows a BOM in which a bundle that the cluster was made with is older or missing.
	AllowDowngrade bool
}

// DiffOptions describe what a cluster is to be. Its default namespace is the context's.
type DiffOptions struct {
	Target
	ClusterOptions
	ChangeOptions
	// ReuseValues puts the inputs over those that the cluster has stored. The environment is then not read.
	ReuseValues bool
	// Adopt allows a cluster that another tool made.
	Adopt bool
}

// ApplyClusterOptions are DiffOptions with what it takes to make the change.
type ApplyClusterOptions struct {
	DiffOptions
	// Review, if not nil, is shown the plan before anything changes.
	Review func(*ClusterDiff)
	// Confirm is asked before machines are replaced or objects deleted.
	Confirm Confirm
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// DiffCluster returns what ApplyCluster would do, and changes nothing. If no option could make the change
// possible, it returns the reason beside the diff.
func (c *Client) DiffCluster(ctx context.Context, options DiffOptions) (*ClusterDiff, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call, g, 0)
		if err != nil {
			return nil, err
		}
		change.Warn()
		return publicDiff(change), change.Refused()
	})
}

// ApplyCluster makes a cluster what exactly the inputs and the BOM give, and creates it if it is missing. It
// checks everything before the first change, and a repeated call finishes an interrupted one.
func (c *Client) ApplyCluster(ctx context.Context, options ApplyClusterOptions) (*ClusterDiff, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call, g, options.Timeout)
		if err != nil {
			return nil, err
		}
		return procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
	})
}

func (options DiffOptions) plan(ctx context.Context, call *call, g *generate.Generator, timeout time.Duration) (*apply.Change, error) {
	client, err := options.connectFor(ctx, call.notify, timeout)
	if err != nil {
		return nil, err
	}
	o, err := options.forClient(ctx, g, client, call.inputs)
	if err != nil {
		return nil, err
	}
	return options.operation()(ctx, client, o)
}

func (options DiffOptions) operation() apply.Operation {
	if options.ReuseValues {
		return apply.OverStored
	}
	return apply.Apply
}

func (options DiffOptions) forClient(
	ctx context.Context, g *generate.Generator, client *kube.Client, in generate.Inputs,
) (apply.Options, error) {
	o := options.internal(inputsIn(in, client.Namespace), renderer(ctx, g, client, options.Validation))
	o.Allow.Adopt = options.Adopt
	if name, _ := o.Values.Set(client.Notify).Given(values.ClusterName); options.ReuseValues && name.Text == "" {
		return o, ErrNoClusterName
	}
	return o, nil
}

func (options ChangeOptions) internal(inputs apply.Inputs, renderer apply.Renderer) apply.Options {
	return apply.Options{
		Inputs: inputs, Renderer: renderer, Unset: options.Unset, RemoveOverlays: options.RemoveOverlays,
		Allow: apply.Allow{Allow: plan.Allow{Edits: options.ForceConflicts, Shared: options.Overwrite}, Downgrade: options.AllowDowngrade},
	}
}
