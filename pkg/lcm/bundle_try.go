package lcm

import (
	"cmp"
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// TestOptions name a bundle to test on a cluster.
type TestOptions struct {
	Target
	BundleSource
	// Values are for the components, and for the plans go over the bundle's example.yaml.
	Values Values
	// Overlays, and then MemoryOverlays, change the components.
	Overlays       []string
	MemoryOverlays []Overlay
	// Provision creates a cluster of Plan, waits until it has reached that state, and deletes it.
	Provision ClusterState
	Plan      string
	// ForceConflicts and AllowDowngrade are as in ApplyOptions.
	ForceConflicts, AllowDowngrade bool
	// NoWait goes on before the controllers are ready. Timeout bounds each wait.
	NoWait  bool
	Timeout time.Duration
	// Confirm is asked before settings change that another installer made.
	Confirm Confirm
}

// TestBundle installs a provider, with the BOM's cert-manager, core and kubeadm, and leaves it
// installed. It asks the server whether core may manage the provider's kinds, and to try every plan.
// The error is for what kept it from testing.
func (c *Client) TestBundle(ctx context.Context, options TestOptions) (*Report, error) {
	inputs := ManagementOptions{Values: options.Values, Overlays: options.Overlays, MemoryOverlays: options.MemoryOverlays}
	return withBOM(ctx, c, inputs.load, func(call *call, g *generate.Generator) (*Report, error) {
		if err := options.Provision.check(); err != nil {
			return nil, err
		}
		bundle, err := options.open(ctx, call.fetcher)
		if err != nil {
			return nil, err
		}
		client, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		test := conformance.LiveTest{
			Client: client, Values: call.inputs.Sources,
			Provision: string(options.Provision), Plan: options.Plan, Timeout: cmp.Or(options.Timeout, clusterTimeout),
			Install: management.Request{
				Values: call.inputs.Sources, Overlays: call.inputs.Overlays,
				ForceConflicts: options.ForceConflicts, AllowDowngrade: options.AllowDowngrade,
				NoWait: options.NoWait, Timeout: cmp.Or(options.Timeout, providerTimeout), Confirm: asking(options.Confirm),
			},
		}
		return publicReport(test.Run(ctx, g, bundle))
	})
}
