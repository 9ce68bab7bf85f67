package generate

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/provider/manual"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Manual returns the plans and variables of a bundle that no BOM has to list.
func (g *Generator) Manual(ctx context.Context, bundle *resolve.Bundle) (manual.Manual, error) {
	options := g.Options
	options.BOM, options.Notify = g.BOM.Without(label.Overlay).With(bundle.Provider), g.Notify.Silenced()
	g = g.With(options)
	result := manual.Manual{Name: bundle.Name, Version: bundle.Version, Description: bundle.Spec.Description}
	inspection, err := g.Inspector.Inspect(ctx, bundle.Provider, nil)
	if err != nil {
		return result, err
	}
	if len(inspection.Faults) > 0 {
		return result, inspection.Faults[0].Err
	}
	main, _ := layout.ChoosePlan(inspection.Plans, bundle.Spec.DefaultPlan) // there may be no default
	result.DefaultPlan = main.Name
	for _, plan := range inspection.Plans {
		set := values.New(nil, nil, nil, g.Notify)
		variables, err := g.Clusters.Variables(ctx, render.Request{Provider: bundle.Provider, Plan: plan.Name, Set: set, Trial: true})
		if err != nil {
			return result, err
		}
		variables = slices.DeleteFunc(variables, func(variable values.Variable) bool { return variable.Owner != bundle.Name })
		section, at := manual.Section{Plan: plan.Name, Title: "Plan " + plan.Name, Variables: variables}, len(result.Sections)
		section.Description = bundle.Spec.Plans[plan.Name].Description
		if plan == main {
			at = 0
		}
		result.Sections = slices.Insert(result.Sections, at, section)
	}
	if inspection.ComponentsFile != "" {
		result.Sections = append(result.Sections, manual.Section{Title: "Components", Variables: inspection.ComponentVariables})
	}
	// A provider's cluster overlays are among its plans' variables.
	if len(inspection.Plans) == 0 && len(inspection.OverlayVariables) > 0 || len(inspection.Files.Under(layout.ComponentsOverlays)) > 0 {
		result.Sections = append(result.Sections, manual.Section{Title: "Overlays", Variables: inspection.OverlayVariables})
	}
	return result, nil
}
