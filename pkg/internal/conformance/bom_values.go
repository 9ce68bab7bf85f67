package conformance

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// checkValues finds the BOM's values that nothing reads, and those that are secret.
func checkValues(g *generate.Generator, inspections map[*resolve.Provider]*render.Inspection) (findings []validate.Finding) {
	check := func(owner string, given bom.Values, readers []*resolve.Provider) {
		layer := resolve.Layer(given)
		if len(layer) == 0 {
			return
		}
		known := []string{values.Infrastructure, values.Plan, values.Namespace, values.KubernetesVersion, values.NodePools}
		allRead := true
		for _, provider := range readers {
			if inspections[provider] == nil {
				allRead = false
				continue
			}
			for _, variable := range inspections[provider].Variables() {
				known = append(known, strings.ToUpper(variable.Name))
			}
			known = append(known, inspections[provider].Bundle.Spec.ActivatedBy...)
		}
		for _, key := range slices.Sorted(maps.Keys(layer)) {
			finding := validate.Finding{Rule: "values", Object: owner, Field: key, Place: g.BOM.Source}
			switch {
			// Another rule reports a provider that cannot be read.
			case allRead && !slices.Contains(known, key):
				finding.Level, finding.Message, finding.Fix = validate.Error, "nothing reads this value", "correct or remove it"
				finding.Nearest = message.Nearest(key, known)
			case layer[key] != nil && layer[key].HoldsSecret():
				finding.Level, finding.Message = validate.Warning, "this is a secret, and all who can read the BOM would have it"
				finding.Fix = "let the users give it"
			default:
				continue
			}
			findings = append(findings, finding)
		}
	}
	overlays := g.BOM.OfType(label.Overlay)
	check("values", g.BOM.Values, g.BOM.Providers)
	for _, provider := range g.BOM.Providers {
		check(provider.Name, provider.Values, append(slices.Clip(overlays), provider))
		byPattern := provider.PlanValues.ByPattern()
		for _, pattern := range slices.Sorted(maps.Keys(byPattern)) {
			check(provider.Name+": "+pattern, byPattern[pattern], append(slices.Clip(overlays), provider))
			if inspection := inspections[provider]; inspection != nil && len(inspection.Plans) > 0 && !matchesPlan(pattern, inspection) {
				findings = append(findings, validate.Finding{
					Level: validate.Error, Rule: "values", Object: provider.Name, Field: pattern, Place: g.BOM.Source,
					Message: "planValues: no plan has such a name", Nearest: message.Nearest(pattern, layout.PlanNames(inspection.Plans)),
					Fix: "correct or remove it",
				})
			}
		}
	}
	for _, release := range g.BOM.Releases {
		for _, name := range slices.Sorted(maps.Keys(release.Values)) {
			if provider := g.BOM.Get(name); provider != nil {
				check(release.Version+": "+name, release.Values[name], append(slices.Clip(overlays), provider))
				continue
			}
			findings = append(findings, validate.Finding{
				Level: validate.Warning, Rule: "values", Object: release.Version, Field: name, Place: g.BOM.Source,
				Message: "the BOM has no such provider", Nearest: message.Nearest(name, resolve.Names(g.BOM.Providers)),
				Fix: "correct or remove it",
			})
		}
	}
	return findings
}

func matchesPlan(pattern string, inspection *render.Inspection) bool {
	alone := bom.NewPlanValues(map[string]bom.Values{pattern: ""})
	return slices.ContainsFunc(inspection.Plans, func(plan layout.Plan) bool { return len(alone.For(plan.Name)) > 0 })
}
