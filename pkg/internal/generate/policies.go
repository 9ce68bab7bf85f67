package generate

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// policiesFor returns the admission policies of some providers, and of the overlay bundles that are for any of them.
// No value turns a policy off.
func (g *Generator) policiesFor(ctx context.Context, providers []string) ([]*policy.Policy, error) {
	overlays, err := g.Clusters.OverlayBundles(ctx, providers...)
	if err != nil {
		return nil, err
	}
	return g.policiesOf(ctx, overlays, providers)
}

// withProviders adds to some bundles those of the BOM's providers with some names.
func (g *Generator) withProviders(ctx context.Context, bundles []*resolve.Bundle, providers []string) ([]*resolve.Bundle, error) {
	for _, name := range providers {
		bundle, err := g.BOM.Get(name).Open(ctx)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(bundles, bundle) {
			bundles = append(slices.Clip(bundles), bundle)
		}
	}
	return bundles, nil
}

// policiesOf returns the admission policies of some bundles, and of the BOM's providers with some names.
func (g *Generator) policiesOf(ctx context.Context, bundles []*resolve.Bundle, providers []string) (policies []*policy.Policy, err error) {
	bundles, err = g.withProviders(ctx, bundles, providers)
	if err != nil {
		return nil, err
	}
	for _, bundle := range bundles {
		own, err := g.Policies(ctx, bundle)
		if err != nil {
			return nil, err
		}
		policies = append(policies, own...)
	}
	return policies, nil
}

// Policies returns a bundle's admission policies, with those of its bases where these are at hand.
func (g *Generator) Policies(ctx context.Context, bundle *resolve.Bundle) ([]*policy.Policy, error) {
	return g.policies.Get(bundle, func() ([]*policy.Policy, error) {
		files, err := bundle.Files(ctx, resolve.Cached)
		if fetch.Unavailable(err) {
			files, err = bundle.Own, nil
		}
		if err != nil {
			return nil, err
		}
		policies, err := policy.Read(bundle.Name, files, layout.PoliciesDir)
		return policies, bundle.Wrap(err)
	})
}
