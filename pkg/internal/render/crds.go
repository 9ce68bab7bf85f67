package render

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// CRDOptions say where to look for CRDs.
type CRDOptions struct {
	// Selected is the cluster's infrastructure provider. Without one, all of them are candidates.
	Selected    *resolve.Provider
	FetchPolicy resolve.FetchPolicy
	// Set has the values for component overlays.
	Set *values.Set
	// Lenient treats a bundle that is not in the cache, and cannot be reached, as unavailable and not as an error.
	Lenient bool
}

// CRDs finds the definition of a kind, and opens as few bundles for it as it can.
type CRDs struct {
	options CRDOptions
	catalog *resolve.BOM
	index   func(*resolve.Provider) ([]*kinds.Definition, error)
	found   syncx.Memo[schema.GroupKind, *kinds.Definition]

	mu          sync.Mutex
	seen        map[schema.GroupKind][]*kinds.Definition
	unavailable map[schema.GroupKind][]string
}

// CRDs returns the CRDs of the BOM's providers, as component overlays leave them.
func (r *Renderer) CRDs(ctx context.Context, options CRDOptions) *CRDs {
	var indexes syncx.Memo[*resolve.Provider, []*kinds.Definition]
	return &CRDs{options: options, catalog: r.Catalog, unavailable: map[schema.GroupKind][]string{}, seen: map[schema.GroupKind][]*kinds.Definition{},
		index: func(provider *resolve.Provider) ([]*kinds.Definition, error) {
			return indexes.Get(provider, func() ([]*kinds.Definition, error) { return r.Definitions(ctx, provider, options) })
		}}
}

// Find is a kinds.Finder. Only a provider that is likely to define the kind can fail the search:
// one broken vendor must not block another.
func (c *CRDs) Find(kind schema.GroupKind) (*kinds.Definition, error) {
	return c.found.Get(kind, func() (*kinds.Definition, error) {
		if kind.Group == ClusterctlLabel {
			return inventoryDefinition(kind)
		}
		var failure error
		var unavailable []string
		var seen []*kinds.Definition
		for provider, likely := range c.candidates(kind) {
			definitions, err := c.index(provider)
			if definition := kinds.Lookup(definitions, kind); definition != nil {
				return definition, nil
			}
			seen = append(seen, definitions...)
			if err != nil {
				unavailable = append(unavailable, provider.Name)
			}
			if failure == nil && likely && (!c.options.Lenient || !fetch.Unavailable(err)) {
				failure = err
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.seen[kind], c.unavailable[kind] = seen, unavailable
		return nil, failure
	})
}

// Unavailable returns the providers that could not be read when Find looked for a kind in vain.
func (c *CRDs) Unavailable(kind schema.GroupKind) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unavailable[kind]
}

// Seen returns the definitions that Find went through when it looked for a kind in vain.
func (c *CRDs) Seen(kind schema.GroupKind) []*kinds.Definition {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.seen[kind]
}

// candidates yields the providers that may define a kind, the likely ones first.
func (c *CRDs) candidates(kind schema.GroupKind) iter.Seq2[*resolve.Provider, bool] {
	fitting, conventional := map[string][]label.Type{
		kinds.CoreGroup:              {label.Core},
		kinds.AddonsGroup:            {label.Core, label.Addon},
		"ipam." + kinds.CoreGroup:    {label.Core, label.IPAM},
		"runtime." + kinds.CoreGroup: {label.Core},
		kinds.BootstrapGroup:         {label.Bootstrap},
		kinds.ControlPlaneGroup:      {label.ControlPlane},
		kinds.InfrastructureGroup:    {label.Infrastructure},
	}[kind.Group]
	name := strings.ToLower(kind.Kind) + " " + strings.ReplaceAll(kind.Group, "-", "")
	named := func(p *resolve.Provider) bool {
		return p.Type() != label.Core && strings.Contains(name, strings.ReplaceAll(label.Short(p.Name), "-", ""))
	}
	// Infrastructure providers also define bootstrap and control plane kinds, but only for their own clusters.
	possible := func(p *resolve.Provider) bool {
		if p.Type() == label.Infrastructure {
			return c.options.Selected == nil && kind.Group != kinds.CoreGroup
		}
		return slices.Contains(fitting, p.Type()) || !conventional && p.Type() != label.Overlay
	}
	ranks := []func(*resolve.Provider) bool{
		func(p *resolve.Provider) bool {
			return possible(p) && (p.Type() == label.Core && conventional || named(p) && (slices.Contains(fitting, p.Type()) || !conventional))
		},
		func(p *resolve.Provider) bool { return p == c.options.Selected && kind.Group != kinds.CoreGroup },
		func(p *resolve.Provider) bool { return possible(p) && named(p) },
		possible,
	}
	return func(yield func(*resolve.Provider, bool) bool) {
		tried := map[*resolve.Provider]bool{}
		for rank, fits := range ranks {
			for _, provider := range c.catalog.Providers {
				if !tried[provider] && fits(provider) {
					if tried[provider] = true; !yield(provider, rank < 2) {
						return
					}
				}
			}
		}
	}
}
