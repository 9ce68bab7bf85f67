package resolve

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Distribution is what a BOM says beside its providers, over what its includes say.
type Distribution struct {
	Values       bom.Values
	Images       []string
	ImageDigests map[string]string
	// Requires lists the ranges of lcm's version that the files ask for.
	Requires []string
	// Releases are in the order of their versions, each with a leading v.
	Releases Releases
	// Foreign, if not nil, lists the releases of another tool's BOM, which that tool's plans choose by their own rules.
	Foreign func() []bom.KubernetesRelease
}

// Layer returns a BOM's values in the form of the user's.
func Layer(given bom.Values) values.Layer {
	layer, _ := values.ParseFile(values.FromBOM.String(), []byte(given)) // they were checked when the BOM was read
	for _, value := range layer {
		if value != nil {
			value.Source = values.FromBOM
		}
	}
	return layer
}

// over returns some values on top of others.
func over(top, base bom.Values) bom.Values {
	if top == "" || base == "" {
		return top + base
	}
	var pairs []string
	for _, given := range []bom.Values{top, base} {
		root, _ := yamldoc.One(values.FromBOM.String(), []byte(given)) // they were checked when the BOM was read
		for i := 0; i < len(root.Content); i += 2 {
			key := yamldoc.Quote(root.Content[i].Value) + ": "
			hasKey := func(pair string) bool { return len(pair) >= len(key) && strings.EqualFold(pair[:len(key)], key) }
			if !slices.ContainsFunc(pairs, hasKey) {
				pairs = append(pairs, key+values.Flow(root.Content[i+1]))
			}
		}
	}
	return bom.Values("{" + strings.Join(pairs, ", ") + "}")
}

// add puts another distribution on top, except for its releases.
func (d *Distribution) add(top Distribution) {
	if top.Foreign != nil {
		d.Foreign = top.Foreign
	}
	d.Values = over(top.Values, d.Values)
	d.Images = slices.Compact(slices.Sorted(slices.Values(append(d.Images, top.Images...))))
	d.Requires = slices.Compact(slices.Sorted(slices.Values(append(d.Requires, top.Requires...))))
	if d.ImageDigests == nil {
		d.ImageDigests = map[string]string{}
	}
	maps.Copy(d.ImageDigests, top.ImageDigests)
}

// withValues returns the provider with the values of an entry over its own.
func (p *Provider) withValues(top bom.Entry) *Provider {
	with, byPattern := p.Through(p.Fetcher), p.PlanValues.ByPattern()
	for pattern, given := range top.PlanValues.ByPattern() {
		byPattern[pattern] = over(given, byPattern[pattern])
	}
	with.Values, with.PlanValues = over(top.Values, p.Values), bom.NewPlanValues(byPattern)
	return with
}

// ValuesFor is PlanValuesFor where no plan is chosen.
func (b *BOM) ValuesFor(release *bom.KubernetesRelease, providers ...*Provider) values.Layer {
	return b.PlanValuesFor("", release, providers...)
}

// PlanValuesFor returns the BOM's values for some providers: its own, the entries' over those, then the entries' for a plan, and a
// release's on top. What is null for the plan stays unset, so that a plan can do without a release's machine image.
func (b *BOM) PlanValuesFor(plan string, release *bom.KubernetesRelease, providers ...*Provider) values.Layer {
	layer, forPlan := Layer(b.Values), values.Layer{}
	for _, provider := range providers {
		layer = Layer(provider.Values).Over(layer)
		if plan != "" && provider.PlanValues != "" {
			for _, given := range provider.PlanValues.For(plan) {
				forPlan = Layer(given).Over(forPlan)
			}
		}
	}
	layer = forPlan.Over(layer)
	if release != nil {
		for _, provider := range providers {
			layer = Layer(release.Values[provider.Name]).Over(layer)
		}
	}
	maps.DeleteFunc(forPlan, func(_ string, value *values.Value) bool { return value != nil })
	return forPlan.Over(layer)
}

// PlanPatterns returns "", and each pattern of the entries' planValues. Each stands for the plans that it matches.
func (b *BOM) PlanPatterns() []string {
	patterns := []string{""}
	for _, provider := range b.Providers {
		patterns = slices.AppendSeq(patterns, maps.Keys(provider.PlanValues.ByPattern()))
	}
	return slices.Compact(slices.Sorted(slices.Values(patterns)))
}
