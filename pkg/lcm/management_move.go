package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/move"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// ProviderInputs are for the providers that one management cluster gets from another.
type ProviderInputs struct {
	// Values and Overlays go over those that the providers have there.
	Values     Values
	Overlays   []string
	Validation Validation
	// Confirm is asked before settings change that another installer made.
	Confirm Confirm
}

func (in ProviderInputs) load() (generate.Inputs, error) { return in.Values.loadWith(in.Overlays, nil) }

// MoveOptions say which clusters go to another management cluster. The default namespace is the context's.
type MoveOptions struct {
	Target
	To            Target
	Namespace     string
	AllNamespaces bool
	ProviderInputs
	// DryRun checks everything, and changes nothing.
	DryRun bool
	// Timeout is for installing providers, and defaults to ten minutes.
	Timeout time.Duration
}

// A MovedObject is one object of a move, a backup or a restore.
type MovedObject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Stays says that the source of a move keeps the object too, since others may use it.
	Stays bool `json:"stays,omitempty"`
}

func publicItem(item move.Item) MovedObject {
	return MovedObject{Kind: item.Kind, Namespace: item.Namespace, Name: item.Name, Stays: item.Stays}
}

var errOneOrAll = errors.New("name one namespace or all of them, and not both")

// MoveClusters takes clusters to another management cluster, with all that lcm stored or applied for them. It first installs the
// providers that the target lacks. At no time do both manage a cluster, and a repeated call finishes an interrupted one.
func (c *Client) MoveClusters(ctx context.Context, options MoveOptions) ([]MovedObject, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]MovedObject, error) {
		if options.AllNamespaces && options.Namespace != "" {
			return nil, errOneOrAll
		}
		from, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		to, err := options.To.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		m := move.Move{From: from, To: to, DryRun: options.DryRun, Prepare: func(ctx context.Context) error {
			return options.copyProviders(ctx, call, g, from, to, options.DryRun, cmp.Or(options.Timeout, providerTimeout))
		}}
		if !options.AllNamespaces {
			m.Namespace = cmp.Or(options.Namespace, from.Namespace)
		}
		items, err := m.Run(ctx)
		if err != nil {
			return nil, err
		}
		return convertAll(items, publicItem), nil
	})
}

// copyProviders is installSetup for the providers of a live cluster.
func (in ProviderInputs) copyProviders(
	ctx context.Context, call *call, g *generate.Generator, from, to *kube.Client, dryRun bool, timeout time.Duration,
) error {
	source, err := management.Read(ctx, from)
	if err != nil {
		return err
	}
	setup, err := source.Setup(ctx)
	if err != nil {
		return err
	}
	return in.installSetup(ctx, call, g, setup, to, dryRun, timeout)
}

// installSetup installs the providers of a setup that a cluster lacks, and gives the inputs to those that it has.
func (in ProviderInputs) installSetup(
	ctx context.Context, call *call, g *generate.Generator, setup management.Setup, to *kube.Client, dryRun bool, timeout time.Duration,
) error {
	target, err := management.Read(ctx, to)
	if err != nil {
		return err
	}
	lacking, err := target.Lacking(setup, g.BOM, in.Values.given() || len(in.Overlays) > 0)
	if err != nil || len(lacking) == 0 {
		return err
	}
	request := installRequest(g, call.inputs, lacking, in.Validation, in.Confirm, timeout)
	request.Inherited, request.DryRun = setup, dryRun
	plan, err := target.Install(ctx, request)
	if err != nil || !dryRun {
		return err
	}
	for _, change := range plan.Changes {
		if change.From == "" {
			call.notify.Stepf("%s %s would be installed.", change.Name, change.To)
		}
	}
	return nil
}
