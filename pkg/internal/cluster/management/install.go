package management

import (
	"context"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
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
	// Inherited, if not empty, gives new providers the namespaces, values and overlays that they have on another cluster.
	Inherited Setup
	Render    func(ctx context.Context, selection component.Selection) ([]*component.Component, error)

	// ForceConflicts allows overwriting fields that others changed, and AllowDowngrade going back behind a bundle.
	ForceConflicts, AllowDowngrade bool
	// DryRun only makes the plan. NoWait returns before the controllers are ready.
	DryRun, NoWait bool
	Timeout        time.Duration
	// Confirm returns nil if the user agrees to a question.
	Confirm func(question string) error
}

// maxPlans is how often an apply plans, while other runs keep changing the record.
const maxPlans = 10

// Install brings providers to the BOM's versions, and returns the plan if one was made.
//
// The record is the first write, and takes effect only on the record from which the plan was rendered. If another run
// has stored something since, the request is planned again on top of that, so both runs' values are kept and applied.
func (c *Cluster) Install(ctx context.Context, request Request) (*Plan, error) {
	c.Notify.Stepf("Planning for %s.", c.Place())
	plan, err := c.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	if request.DryRun {
		return plan, nil
	}
	if err := plan.checkConflicts(request); err != nil {
		return plan, err
	}
	shown := plan.impact()
	if len(shown.drift) > 0 {
		if err := request.Confirm(c.Notify.Redact(shown.question(c.Place()))); err != nil {
			return nil, err
		}
		// The answer may have taken any time.
		plan, err = c.planAgain(ctx, request, shown)
		if err != nil {
			return plan, err
		}
	}
	deadline := time.Now().Add(request.Timeout)
	err = c.storeRecord(ctx, plan, deadline)
	for plans := 1; isChanged(err) && plans < maxPlans; plans++ {
		plan, err = c.planAgain(ctx, request, shown)
		if err == nil {
			err = c.storeRecord(ctx, plan, deadline)
		}
	}
	if err != nil {
		return plan, err
	}
	err = (&run{Cluster: c, plan: plan, forceConflicts: request.ForceConflicts, deadline: deadline}).carryOut(ctx)
	if err != nil || request.NoWait {
		return plan, err
	}
	return plan, c.Await(ctx, plan, deadline)
}

// planAgain plans a request on the cluster as it now is, and refuses a plan that does more harm than the one that was shown.
func (c *Cluster) planAgain(ctx context.Context, request Request, shown impact) (*Plan, error) {
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	plan, err := c.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := plan.checkConflicts(request); err != nil {
		return plan, err
	}
	return plan, c.checkWithin(plan.impact(), shown)
}

// storeRecord writes a plan's record, and leaves it in the plan as later reads will find it.
func (c *Cluster) storeRecord(ctx context.Context, plan *Plan, deadline time.Time) error {
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		secret, err := c.Write(ctx, plan.recordWrite, kube.Real)
		if err == nil {
			plan.record, err = state.Decode(secret)
		}
		return "", err
	})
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

// render renders providers with what the cluster has kept for them, and turns kept into what it is to keep next.
func (c *Cluster) render(ctx context.Context, request Request, kept *state.Record) ([]*component.Component, error) {
	selected := resolve.Names(request.Providers)
	if request.Reset {
		forget(kept, selected)
	}
	hadOverlays := len(kept.Overlays) > 0
	selection, err := c.selection(request, kept)
	if err != nil {
		return nil, err
	}
	components, err := request.Render(ctx, selection)
	if err != nil && hadOverlays && !values.IsMissing(err) {
		err = message.WithHint(err, message.Hint{
			CommandLine: "the cluster keeps overlays of earlier applies; pass a new version of one, or drop them with --reset",
			API:         "the cluster keeps overlays of earlier applies; give a new version of one, or drop them with Reset",
		})
	}
	if err != nil {
		return nil, err
	}
	remember(kept, request, selection, components)
	return slices.DeleteFunc(components, func(c *component.Component) bool { return !slices.Contains(selected, c.Bundle.Name) }), nil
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
