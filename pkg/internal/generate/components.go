package generate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Select returns cert-manager, core and kubeadm, and the providers that selectors name by NAME or
// NAME:VERSION, with their prerequisites. "-" leaves the kubeadm provider of its type out.
func (g *Generator) Select(ctx context.Context, selectors map[label.Type][]string, set *values.Set) ([]*resolve.Provider, error) {
	providers := g.BOM.Defaults()
	set.SetDefaults(g.BOM.ValuesFor(nil))
	name, isSet := set.Given(values.Infrastructure)
	if isSet && len(selectors[label.Infrastructure]) == 0 {
		selectors = maps.Clone(selectors)
		selectors[label.Infrastructure] = []string{name.Text}
	}
	for _, kind := range label.Types {
		for _, selector := range selectors[kind] {
			if selector == "-" {
				providers = slices.DeleteFunc(providers, func(p *resolve.Provider) bool { return p.Name == string(kind)+"-kubeadm" })
				continue
			}
			provider, err := g.BOM.Find(kind, selector)
			if err != nil {
				return nil, err
			}
			providers = append(providers, provider)
		}
	}
	if len(providers) == 0 {
		return nil, message.WithHint(fmt.Errorf("nothing is selected: the BOM %s has no %s", g.BOM.Source, label.CoreName), message.Hint{
			CommandLine: "choose providers with -i",
			API:         "choose providers with Infrastructure",
		})
	}
	absent := slices.DeleteFunc([]string{label.CertManagerName, label.CoreName}, func(name string) bool { return g.BOM.Get(name) != nil })
	if len(absent) > 0 {
		g.Notify.Warnf("the BOM has no %s, so the management cluster must have that already", strings.Join(absent, " and no "))
	}
	// Rendering reports an overlay bundle that cannot be opened.
	overlays, _ := g.Clusters.OverlayBundles(ctx, resolve.Names(providers)...)
	for _, bundle := range overlays {
		if render.IsActivatedBy(bundle, set) {
			providers = g.withNeeds(bundle, providers)
		}
	}
	providers = g.withPrerequisites(ctx, providers)
	set.SetDefaults(g.BOM.ValuesFor(nil, providers...))
	return providers, nil
}

// Providers renders and validates the components of a selection.
func (g *Generator) Providers(ctx context.Context, selection component.Selection, mode validate.Mode) ([]*component.Component, error) {
	selection.Set.SetDefaults(g.BOM.ValuesFor(nil, selection.Providers...))
	components, err := g.Components.Render(ctx, selection)
	if err != nil {
		return nil, err
	}
	// This value selects a provider, so it counts as read.
	selection.Set.Given(values.Infrastructure)
	if !selection.SharesValues {
		selection.Set.WarnUnused(g.UnusedValues(ctx, selection.Set, selection.Providers...))
	}
	if err := mode.Check(); err != nil {
		return nil, err
	}
	return components, g.acceptComponents(ctx, selection.Set, components, mode)
}

// withPrerequisites adds what some providers need installed first.
func (g *Generator) withPrerequisites(ctx context.Context, providers []*resolve.Provider) []*resolve.Provider {
	for i := 0; i < len(providers); i++ {
		bundle, err := providers[i].Open(ctx)
		if err != nil {
			continue // rendering reports it
		}
		providers = g.withNeeds(bundle, providers)
	}
	return providers
}

func (g *Generator) withNeeds(bundle *resolve.Bundle, providers []*resolve.Provider) []*resolve.Provider {
	for _, name := range bundle.Spec.Prerequisites {
		switch needed := g.BOM.Get(name); {
		case needed == nil:
			g.Notify.Warnf("%s needs %s, which the BOM lacks, so the management cluster must have that already", bundle.Name, name)
		case !slices.Contains(providers, needed):
			providers = append(providers, needed)
		}
	}
	return providers
}
