package render

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// overlayBundles opens the BOM's overlay bundles, and returns those for any of the providers.
func (s *sources) overlayBundles(ctx context.Context, providers ...string) ([]*resolve.Bundle, error) {
	bundles, err := syncx.Map(syncx.Network, s.bom.OfType(label.Overlay), func(provider *resolve.Provider) (*resolve.Bundle, error) {
		return provider.Open(ctx)
	})
	if err != nil {
		return nil, err
	}
	applying := bundles[:0]
	for _, bundle := range bundles {
		if !slices.ContainsFunc(providers, bundle.AppliesTo) {
			s.warnOfMisspeltTarget(bundle, providers)
			continue
		}
		s.warnIfIdle(bundle)
		s.warnUnmet(bundle)
		applying = append(applying, bundle)
	}
	return applying, nil
}

// warnOfMisspeltTarget warns of each name in a bundle's appliesTo that the BOM lacks, and that is near the first provider's.
func (s *sources) warnOfMisspeltTarget(bundle *resolve.Bundle, providers []string) {
	for _, name := range bundle.Spec.AppliesTo {
		if s.bom.Get(name) == nil && message.Nearest(label.Short(name), []string{label.Short(providers[0])}) != "" {
			s.notify.Warnf("%s applies to %s, which the BOM does not have; did you mean %s?", bundle.Name, name, providers[0])
		}
	}
}

// warnIfIdle warns of an overlay bundle that has no base, overlays, resources, policies or adapters.
func (s *sources) warnIfIdle(bundle *resolve.Bundle) {
	hasData := len(bundle.Own.Under(layout.PoliciesDir))+len(bundle.Spec.Adapters) > 0
	if bundle.BaseRequest != nil || layout.HasOverlays(bundle.Own) || layout.HasResources(bundle.Own) || hasData {
		return
	}
	outcome := "does nothing"
	if bundle.Own.Has(layout.SchemaFile) {
		outcome = "only judges values"
	}
	s.notify.Warnf("%s %s: it has no files in %s or %s", bundle.Name, outcome, layout.ClusterOverlays, layout.ComponentsOverlays)
}

// IsActivatedBy reports whether the values set one of the variables in a bundle's activatedBy, or it lists none. false does not
// turn on a bundle that would install something.
func IsActivatedBy(bundle *resolve.Bundle, set *values.Set) bool {
	installs := layout.HasResources(bundle.Own) || len(bundle.Spec.Prerequisites) > 0
	isActive := len(bundle.Spec.ActivatedBy) == 0
	for _, name := range bundle.Spec.ActivatedBy {
		// Every name is looked up, so that all are known when a misspelt one needs its nearest.
		value, isSet := set.Lookup(name)
		if isSet && value.Text != "" && (!installs || !yttplan.IsFalse(value)) {
			isActive = true
		}
	}
	return isActive
}
