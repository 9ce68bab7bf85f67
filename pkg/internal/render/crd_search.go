package render

import (
	"context"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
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

// Searcher returns what finds the definition of a kind, and opens as few bundles for it as it can.
// Only a provider that is likely to define the kind can fail a search: one broken vendor must not
// block another.
func (x *CRDIndex) Searcher(ctx context.Context, options CRDOptions) kinds.Searcher {
	// The stand-in for a lone template's provider is in no BOM.
	if !slices.Contains(x.bom.Providers, options.Selected) {
		options.Selected = nil
	}
	var byProvider syncx.Memo[*resolve.Provider, []*kinds.Definition]
	search := func(kind schema.GroupKind) (result kinds.Search, failure error) {
		if kind.Group == label.ClusterctlKey {
			definition, err := component.InventoryDefinition(kind)
			return kinds.Search{Definition: definition}, err
		}
		for provider, likely := range candidates(x.bom.Providers, options.Selected, kind) {
			definitions, err := byProvider.Get(provider, func() ([]*kinds.Definition, error) {
				return x.Definitions(ctx, provider, options)
			})
			if definition := kinds.Lookup(definitions, kind); definition != nil {
				return kinds.Search{Definition: definition, Provider: provider.Name}, nil
			}
			result.Seen = append(result.Seen, definitions...)
			if err != nil {
				result.Unavailable = append(result.Unavailable, provider.Name)
			}
			if failure == nil && likely && (!options.Lenient || !fetch.Unavailable(err)) {
				failure = err
			}
		}
		return result, failure
	}
	var byKind syncx.Memo[schema.GroupKind, kinds.Search]
	return func(kind schema.GroupKind) (kinds.Search, error) {
		return byKind.Get(kind, func() (kinds.Search, error) { return search(kind) })
	}
}

// candidates yields the providers that may define a kind, each with whether it is likely to. The likely ones come first.
func candidates(providers []*resolve.Provider, selected *resolve.Provider, kind schema.GroupKind) iter.Seq2[*resolve.Provider, bool] {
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
	isNamed := func(p *resolve.Provider) bool {
		return p.Type() != label.Core && strings.Contains(name, strings.ReplaceAll(label.Short(p.Name), "-", ""))
	}
	// Any type of provider may define a kind outside the conventional groups.
	fitsGroup := func(p *resolve.Provider) bool { return !conventional || slices.Contains(fitting, p.Type()) }
	// Infrastructure providers also define bootstrap and control plane kinds, but only for their own clusters.
	isPossible := func(p *resolve.Provider) bool {
		if p.Type() == label.Infrastructure {
			return selected == nil && kind.Group != kinds.CoreGroup
		}
		return p.Type() != label.Overlay && fitsGroup(p)
	}
	isObvious := func(p *resolve.Provider) bool {
		return isPossible(p) && (p.Type() == label.Core && conventional || isNamed(p) && fitsGroup(p))
	}
	isSelected := func(p *resolve.Provider) bool { return p == selected && kind.Group != kinds.CoreGroup }
	isPossibleAndNamed := func(p *resolve.Provider) bool { return isPossible(p) && isNamed(p) }
	ranks := []struct {
		fits     func(*resolve.Provider) bool
		isLikely bool
	}{{isObvious, true}, {isSelected, true}, {isPossibleAndNamed, false}, {isPossible, false}}
	return func(yield func(*resolve.Provider, bool) bool) {
		tried := map[*resolve.Provider]bool{}
		for _, rank := range ranks {
			for _, provider := range providers {
				if !tried[provider] && rank.fits(provider) {
					tried[provider] = true
					if !yield(provider, rank.isLikely) {
						return
					}
				}
			}
		}
	}
}
