package management

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Request says which providers a management cluster is to have.
type Request struct {
	BOM       *resolve.BOM
	Providers []*resolve.Provider
	// Values and Overlays go over those that the cluster keeps from earlier applies, unless Reset forgets those.
	Values   values.Sources
	Overlays []*yttplan.Overlay
	Reset    bool
	Render   func(ctx context.Context, selection component.Selection) ([]*component.Component, error)

	// DryRun only makes the plan. NoWait returns before the controllers are ready.
	DryRun, NoWait bool
	Timeout        time.Duration
	// Confirm returns nil if the user agrees to a question.
	Confirm func(question string) error
}

// Install brings providers to the BOM's versions, and returns the plan if one was made.
func (c *Cluster) Install(ctx context.Context, request Request) (*Plan, error) {
	request.Providers = slices.DeleteFunc(slices.Clone(request.Providers), func(provider *resolve.Provider) bool {
		return provider.Type() == label.CertManager && c.useOwnCertManager(ctx, provider.Version)
	})
	components, kept, err := c.render(ctx, request)
	if err != nil {
		return nil, err
	}
	plan, err := c.Plan(ctx, components, kept.Secret(recordNamespace, recordName))
	if err != nil {
		return nil, err
	}
	c.warnOfOutdated(request)
	if request.DryRun {
		return plan, nil
	}
	var drift []string
	for _, change := range plan.Changes {
		drift = append(drift, change.Drift...)
	}
	if len(drift) > 0 {
		const intro = "These settings were made without lcm, and the given values do not keep them:\n  "
		if err := request.Confirm(intro + strings.Join(drift, "\n  ") + "\nChange them?"); err != nil {
			return nil, err
		}
	}
	deadline := time.Now().Add(request.Timeout)
	err = c.Run(ctx, plan, deadline)
	if err != nil || request.NoWait {
		return plan, err
	}
	return plan, c.Await(ctx, plan, deadline)
}

// useOwnCertManager is SkipCertManager, and tells the user.
func (c *Cluster) useOwnCertManager(ctx context.Context, version string) bool {
	if !c.SkipCertManager(version) {
		return false
	}
	c.Notify.Stepf("Using the cluster's own cert-manager.")
	health, err := c.Health(ctx)
	if _, runs := health[label.CertManagerName]; err == nil && !runs {
		c.Notify.Warnf("cert-manager has CRDs but no Deployment, so the providers may get no certificates; " +
			"if it was removed, delete its CRDs, and lcm installs it")
	}
	return true
}

// render renders providers with what the cluster has kept for them, and returns what it is to keep next.
func (c *Cluster) render(ctx context.Context, request Request) ([]*component.Component, *state.Record, error) {
	kept, _, err := state.Load(ctx, c.Client, recordNamespace, recordName)
	if err != nil {
		return nil, nil, err
	}
	selected := resolve.Names(request.Providers)
	if request.Reset {
		forget(kept, selected)
	}
	hadOverlays := len(kept.Overlays) > 0
	selection, err := c.selection(request, kept)
	if err != nil {
		return nil, nil, err
	}
	components, err := request.Render(ctx, selection)
	if err != nil && hadOverlays && !values.IsMissing(err) {
		err = fmt.Errorf("%w\nthe cluster keeps overlays of earlier applies; pass a new version of one, or drop them with --reset", err)
	}
	if err != nil {
		return nil, nil, err
	}
	remember(kept, selection, components, selected)
	return slices.DeleteFunc(components, func(c *component.Component) bool { return !slices.Contains(selected, c.Bundle.Name) }), kept, nil
}

// warnOfOutdated names the installed providers that the request leaves behind the BOM.
func (c *Cluster) warnOfOutdated(request Request) {
	for _, installed := range c.Providers {
		entry := request.BOM.Get(installed.Name)
		if entry == nil || installed.External || slices.Contains(resolve.Names(request.Providers), installed.Name) {
			continue
		}
		if compareVersions(installed.Version, entry.Version) < 0 {
			c.Notify.Warnf("%s %s is installed, and the BOM has %s; it is not selected, so it stays as it is",
				installed.Name, installed.Version, entry.Version)
		}
	}
}
