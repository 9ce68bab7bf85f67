package render

import (
	"cmp"
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An OverlayError is the failure of an overlay on a plan that has rendered.
type OverlayError struct{ error }

func (e OverlayError) Unwrap() error { return e.error }

// reportAll binds the overlays, and then reports every missing variable and bad value of the rendering.
func (b *build) reportAll(ctx context.Context) error {
	if err := b.bindOverlays(ctx); err != nil {
		return err
	}
	return b.check()
}

// bindOverlays gives their values to the provider's own overlays, then to those of the BOM, then to the user's.
// It runs after the plan and its classes, whose defaults they see.
func (b *build) bindOverlays(ctx context.Context) error {
	shared, err := b.sources.overlayBundles(ctx, b.plan.bundle.Name)
	if err != nil {
		return err
	}
	user, err := b.sources.userSources(b.user, layout.ClusterOverlays)
	if err != nil {
		return err
	}
	bundles := append([]*resolve.Bundle{b.plan.bundle}, shared...)
	var sources, resources []*yttplan.Source
	// The default of one overlay may activate another, so this repeats until no more bundles become active.
	for counted := -1; counted < len(b.result.Bundles); {
		counted = len(b.result.Bundles)
		b.result.Bundles = slices.DeleteFunc(slices.Clone(bundles), func(bundle *resolve.Bundle) bool {
			return bundle != b.plan.bundle && !b.isActive(bundle)
		})
		sources, err = b.bundleSources(ctx)
		if err != nil {
			return err
		}
		sources = append(sources, user...)
		resources, err = b.resourceSources(ctx)
		if err != nil {
			return err
		}
		if err := b.inheritDefaults(ctx, append(slices.Clip(sources), resources...)); err != nil {
			return err
		}
	}
	if err := b.checkInactive(ctx, shared); err != nil {
		return err
	}
	for _, source := range sources {
		overlay, err := b.bind(ctx, source)
		if err != nil {
			return err
		}
		b.overlays = append(b.overlays, overlay)
	}
	b.resources, err = syncx.Map(1, resources, func(source *yttplan.Source) (*yttplan.Pass, error) { return b.bind(ctx, source) })
	return err
}

// checkInactive refuses the earlier name of a variable that would turn a bundle on.
func (b *build) checkInactive(ctx context.Context, bundles []*resolve.Bundle) error {
	for _, bundle := range bundles {
		if b.isActive(bundle) || bundle.IsBuiltin() {
			continue
		}
		source, err := b.sources.schemaSource(ctx, bundle, resolve.Local)
		if err != nil {
			return err
		}
		renamed, err := source.Renamed(ctx, b.runner)
		if err != nil {
			return err
		}
		b.addProblems(b.Set.CheckNames(slices.DeleteFunc(renamed, func(variable values.Variable) bool {
			return !slices.Contains(bundle.Spec.ActivatedBy, variable.Name)
		})))
	}
	return nil
}

// isActive reports whether a bundle's overlays are to run. The defaults of another tool's plan activate none,
// since they are for that plan's own overlays.
func (b *build) isActive(bundle *resolve.Bundle) bool {
	byDefault := b.plan.Definition == "" && slices.ContainsFunc(bundle.Spec.ActivatedBy, func(name string) bool {
		return !yttplan.IsOff(b.Inherited[name])
	})
	return IsActivatedBy(bundle, b.Set) || byDefault || b.everyOverlay
}

func (b *build) policyFor(bundle *resolve.Bundle) resolve.FetchPolicy {
	if bundle == b.plan.bundle {
		return b.plan.policy
	}
	return resolve.Remote
}

// bundleSources returns the passes of the active bundles. An overlay bundle without overlays gives that of its schema.
func (b *build) bundleSources(ctx context.Context) (sources []*yttplan.Source, err error) {
	for _, bundle := range b.result.Bundles {
		if !b.isActive(bundle) {
			continue
		}
		policy := b.policyFor(bundle)
		source, err := b.sources.bundleSource(ctx, bundle, layout.ClusterOverlays, policy)
		if err == nil && bundle != b.plan.bundle && source == nil && !layout.HasOverlays(bundle.Own) && !layout.HasResources(bundle.Own) {
			source, err = b.sources.schemaSource(ctx, bundle, policy)
		}
		if err != nil {
			return nil, err
		}
		if source != nil {
			sources = append(sources, source)
		}
	}
	return sources, nil
}

// TrimOverlays returns overlays that have been rendered, without the files that were of no use.
func (r *ClusterRenderer) TrimOverlays(overlays []*yttplan.Overlay) ([]*yttplan.Overlay, error) {
	sources, err := r.sources.userSources(overlays, layout.ClusterOverlays)
	if err != nil {
		return nil, err
	}
	trimmed := make([]*yttplan.Overlay, len(overlays))
	for i, overlay := range overlays {
		trimmed[i] = overlay.Trimmed(sources[i])
	}
	return trimmed, nil
}

// Overlay runs the user's overlays over objects that no plan rendered.
func (r *ClusterRenderer) Overlay(
	ctx context.Context, objects []*manifest.Object, set *values.Set, overlays []*yttplan.Overlay,
) ([]*manifest.Object, error) {
	sources, err := r.sources.userSources(overlays, layout.ClusterOverlays)
	if err != nil {
		return nil, err
	}
	s := r.newScope(set)
	if err := s.inheritDefaults(ctx, sources); err != nil {
		return nil, err
	}
	for _, source := range sources {
		bound, err := s.bind(ctx, source)
		if err == nil {
			err = s.check()
		}
		if err != nil {
			return nil, err
		}
		var remarks yttplan.Remarks
		objects, remarks, err = r.sources.runOverlay(ctx, bound, nil, objects)
		if err = cmp.Or(err, remarks.Err()); err != nil {
			return nil, err
		}
		for _, warning := range remarks.Warnings {
			r.notify.Warnf("%s", warning)
		}
	}
	return objects, nil
}

// OverlayBundles returns the BOM's overlay bundles that are for any of the providers.
func (r *ClusterRenderer) OverlayBundles(ctx context.Context, providers ...string) ([]*resolve.Bundle, error) {
	if len(providers) == 0 {
		providers = []string{label.CoreName}
	}
	return r.sources.overlayBundles(ctx, providers...)
}
