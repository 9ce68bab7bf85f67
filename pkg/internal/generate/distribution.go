package generate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// useBOM puts the BOM's values for a provider below the user's, and makes the version that of one of some releases.
func (g *Generator) useBOM(ctx context.Context, set *values.Set, provider *resolve.Provider, releases resolve.Releases) error {
	providers := append(g.BOM.OfType(label.Overlay), provider)
	set.SetDefaults(g.BOM.ValuesFor(nil, providers...))
	plan := ""
	if slices.ContainsFunc(providers, func(provider *resolve.Provider) bool { return provider.PlanValues != "" }) {
		chosen, _ := set.Given(values.Plan)
		// Rendering reports a plan that cannot be found.
		plan, _ = g.Clusters.PlanName(ctx, provider, chosen.Text)
		set.SetDefaults(g.BOM.PlanValuesFor(plan, nil, providers...))
	}
	if len(releases) == 0 {
		return nil
	}
	version, _ := set.Lookup(values.KubernetesVersion)
	if byDefault, _ := releases.Find(""); byDefault != nil && version.Source == values.FromBOM {
		version.Text = byDefault.Version
	}
	release, err := releases.Find(version.Text)
	if err != nil {
		return err
	}
	if release == nil {
		release = &releases[len(releases)-1]
	}
	set.SetDefaults(g.BOM.PlanValuesFor(plan, release, providers...))
	// The cluster stores this, so that a new default does not upgrade it.
	set.Fix(values.KubernetesVersion, release.Version)
	own, given := resolve.Layer(release.Values[provider.Name]), set.All()
	for _, key := range slices.Sorted(maps.Keys(own)) {
		if stored := given[key]; stored != nil && stored.Source == values.Stored && own[key] != nil && stored.Text != own[key].Text {
			g.Notify.Warnf("the cluster's stored %s hides the one of the release %s; pass --unset %[1]s to take the release's",
				key, release.Version)
		}
	}
	return nil
}

// showBOMDefaults puts the BOM's values in the place of the plan's defaults, unless they are secret or long.
func showBOMDefaults(variables []values.Variable, set *values.Set) {
	const longest = 80
	for i, variable := range variables {
		if value, _ := set.Given(variable.Name); variable.Source == values.FromBOM && value.Source == values.FromBOM {
			variables[i].Required, variables[i].Default = false, value.Text
			if value.HoldsSecret() || len(value.Text) > longest || strings.Contains(value.Text, "\n") {
				variables[i].Default = message.Hidden
			}
		}
	}
}
