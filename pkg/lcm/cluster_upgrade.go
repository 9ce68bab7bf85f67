package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// UpgradeOptions give what changes in a cluster, such as its version and the machines' image.
type UpgradeOptions struct {
	ClusterRef
	// KubernetesVersion defaults to the one in Values' files or flags, else to the cluster's own.
	KubernetesVersion string
	// Values and Overlays go over those that the cluster has stored. For a cluster that lcm did not create,
	// overlays see its live objects, and values need Infrastructure and Plan.
	Values               Values
	Overlays             []string
	MemoryOverlays       []Overlay
	Infrastructure, Plan string
	Validation           Validation
	// Review, if not nil, is shown the plan before anything changes. Confirm is asked if that has an impact.
	Review  func(*ClusterDiff)
	Confirm Confirm
	// Wait returns only when the cluster is UpToDate. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
	ChangeOptions
}

// UpgradeCluster applies the given inputs and the BOM's changes to a cluster, and keeps what others changed there.
// It moves the workers only after the control plane, and a repeated call finishes an interrupted one.
func (c *Client) UpgradeCluster(ctx context.Context, options UpgradeOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call, g)
		if err != nil {
			return nil, err
		}
		return procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
	})
	return err
}

// DiffUpgrade returns what UpgradeCluster would do, and changes nothing. If that would be refused, it returns
// the reason beside the diff.
func (c *Client) DiffUpgrade(ctx context.Context, options UpgradeOptions) (*ClusterDiff, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		change, err := options.plan(ctx, call, g)
		if err != nil {
			return nil, err
		}
		change.Warn()
		return publicDiff(change), change.Blocked()
	})
}

func (options UpgradeOptions) load() (generate.Inputs, error) {
	return ClusterOptions{
		Name: options.Name, KubernetesVersion: options.KubernetesVersion, Infrastructure: options.Infrastructure, Plan: options.Plan,
		Values: options.Values, Overlays: options.Overlays, MemoryOverlays: options.MemoryOverlays, Validation: options.Validation,
	}.load()
}

func (options UpgradeOptions) plan(ctx context.Context, call *call, g *generate.Generator) (*apply.Change, error) {
	cluster, err := options.open(ctx, call.notify, options.Timeout)
	if err != nil {
		return nil, err
	}
	// A running cluster's provider is installed, even if no inventory lists it, so that is not checked.
	inputs := apply.Inputs{Values: call.inputs.Sources, Overlays: call.inputs.Overlays}
	return apply.Upgrade(ctx, cluster, options.internal(inputs, renderer(ctx, g, cluster.Client, options.Validation)))
}
