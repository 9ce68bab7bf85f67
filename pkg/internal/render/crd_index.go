package render

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A CRDIndex knows the CRDs of a BOM's providers, as component overlays leave them.
type CRDIndex struct {
	bom        *resolve.BOM
	notify     *message.Notifier
	sources    *sources
	cache      *crdCache
	components *ComponentRenderer
}

// crdWords mark an overlay that may change a CRD's schema: such an overlay holds at least one.
var crdWords = []string{"CustomResourceDefinition", "openAPIV3Schema", "apiextensions", "served"}

// Definitions returns a provider's CRDs as component overlays leave them.
func (x *CRDIndex) Definitions(ctx context.Context, provider *resolve.Provider, options CRDOptions) ([]*kinds.Definition, error) {
	policy := options.FetchPolicy
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	plain, err := x.cache.plainDefinitions(ctx, bundle, policy)
	if err != nil || plain == nil {
		return nil, err
	}
	if changes, err := x.overlaysTouchCRDs(ctx, bundle, policy); err != nil || !changes {
		return plain, err
	}
	overlaid, err := x.overlaidDefinitions(ctx, provider, options)
	if err == nil || ctx.Err() != nil {
		return overlaid, err
	}
	// An overlay fails where it finds no match, and it may be meant for a provider that is not selected.
	if provider.Type() == label.Infrastructure {
		x.notify.Warnf("using the CRDs of %s without their component overlays: %s", provider.Name, message.ForCommandLine(err))
	}
	return plain, nil
}

// Preload reads the CRDs of core, kubeadm and one more provider ahead of their use. It makes no request, and
// ignores faults, since the later use reports them.
func (x *CRDIndex) Preload(ctx context.Context, provider *resolve.Provider) {
	for _, provider := range append(x.bom.Defaults(), provider) {
		if provider.Type() == label.CertManager || !provider.IsCached(ctx) {
			continue
		}
		if bundle, err := provider.Open(ctx); err == nil {
			_, _ = x.cache.plainDefinitions(ctx, bundle, resolve.Cached)
		}
	}
}

// overlaysTouchCRDs reports whether a component overlay for a bundle may change its CRDs.
func (x *CRDIndex) overlaysTouchCRDs(ctx context.Context, bundle *resolve.Bundle, policy resolve.FetchPolicy) (bool, error) {
	overlays, err := x.sources.componentOverlays(ctx, []*resolve.Bundle{bundle}, policy)
	return slices.ContainsFunc(overlays, func(overlay componentOverlay) bool { return overlay.source.Mentions(crdWords...) }), err
}

// overlaidDefinitions runs those overlays as an installation of the provider would.
func (x *CRDIndex) overlaidDefinitions(ctx context.Context, provider *resolve.Provider, options CRDOptions) ([]*kinds.Definition, error) {
	providers := append(x.bom.Defaults(), provider, cmp.Or(options.Selected, provider))
	selection := component.Selection{Providers: providers, Set: options.Set, Placeholders: true}
	job, err := x.components.assemble(ctx, selection, options.FetchPolicy, crdWords)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(job.parts, func(p *part) bool { return p.Bundle.Provider == provider })
	if at < 0 {
		return nil, errors.New("its components file cannot be read as a whole")
	}
	key, err := job.fingerprint(provider)
	if err != nil {
		return nil, err
	}
	return x.cache.index(key, func() ([]*manifest.Object, error) {
		components, err := job.run(ctx)
		if err != nil {
			return nil, err
		}
		return components[at].Objects, nil
	})
}
