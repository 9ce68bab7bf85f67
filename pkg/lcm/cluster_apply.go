package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ChangeOptions say which stored inputs a change drops, and what it may overwrite.
type ChangeOptions struct {
	// Unset names stored values, and RemoveOverlays stored overlays.
	Unset, RemoveOverlays []string
	// ForceConflicts allows overwriting fields that someone else set.
	ForceConflicts bool
	// Overwrite allows changes to objects that other clusters use.
	Overwrite bool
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
		change, err := options.plan(ctx, call, g)
		if err != nil {
			return nil, err
		}
		return publicDiff(change, call.notify), change.Refused()
	})
}

// ApplyCluster makes a cluster what exactly the inputs and the BOM give, and creates it if it is missing. It
// checks everything before the first change, and a repeated call finishes an interrupted one.
func (c *Client) ApplyCluster(ctx context.Context, options ApplyClusterOptions) (*ClusterDiff, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call, g)
		if err != nil {
			return nil, err
		}
		return options.carryOut(ctx, change, call.notify)
	})
}

// carryOut shows a change, asks for consent where it takes that, and makes it.
func (options ApplyClusterOptions) carryOut(ctx context.Context, change *apply.Change, notify *message.Notifier) (*ClusterDiff, error) {
	diff := publicDiff(change, notify)
	if err := change.Blocked(); err != nil {
		return diff, err
	}
	if options.Review != nil {
		options.Review(diff)
	}
	if question := change.Question(); question != "" {
		if err := asking(options.Confirm)(question); err != nil {
			return diff, err
		}
	}
	return diff, change.Run(ctx, upToDateIf(options.Wait), deadline(options.Timeout))
}

func (options DiffOptions) plan(ctx context.Context, call *call, g *generate.Generator) (*apply.Change, error) {
	client, err := options.connect(ctx, call.notify)
	if err != nil {
		return nil, err
	}
	o, err := options.forClient(ctx, g, client, call.inputs)
	if err != nil {
		return nil, err
	}
	change, err := apply.Apply(ctx, client, o)
	if err == nil {
		change.Warn()
	}
	return change, err
}

func (options DiffOptions) forClient(
	ctx context.Context, g *generate.Generator, client *kube.Client, in generate.Inputs,
) (apply.Options, error) {
	o := options.internal(inputsIn(in, client.Namespace), renderer(ctx, g, client, options.Validation))
	o.Reuse, o.Adopt = options.ReuseValues, options.Adopt
	if name, _ := o.Values.Set(client.Notify).Given(values.ClusterName); o.Reuse && name.Text == "" {
		return o, ErrNoClusterName
	}
	return o, nil
}

func (options ChangeOptions) internal(inputs apply.Inputs, renderer apply.Renderer) apply.Options {
	return apply.Options{
		Inputs: inputs, Renderer: renderer, Unset: options.Unset, RemoveOverlays: options.RemoveOverlays,
		Force: options.ForceConflicts, Overwrite: options.Overwrite,
	}
}

// renderer renders for a management cluster, and refuses a provider that it lacks.
func renderer(ctx context.Context, g *generate.Generator, client *kube.Client, validation Validation) apply.Renderer {
	return g.Renderer(ctx, validate.Mode(validation), func(provider *resolve.Provider) error {
		return management.CheckInstalled(ctx, client, provider)
	})
}

// inputsIn returns inputs with a default namespace.
func inputsIn(in generate.Inputs, namespace string) apply.Inputs {
	sources := in.Sources
	if sources.Files[values.Namespace] == nil {
		sources.Files = values.One(values.Namespace, namespace, values.Default).Over(sources.Files)
	}
	return apply.Inputs{Values: sources, Overlays: in.Overlays}
}
