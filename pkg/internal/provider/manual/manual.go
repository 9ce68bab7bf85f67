// Package manual describes a bundle's plans and variables, for people and for editors.
package manual

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Manual is what a bundle offers.
type Manual struct {
	Name, Version, Description, DefaultPlan string
	// Sections has one entry for each plan, and then those for the components and the overlays.
	Sections []Section
}

// A Section is one reader of variables.
type Section struct {
	// Plan is "" in the sections of the components and the overlays.
	Plan, Title, Description string
	Variables                []values.Variable
}

// Only returns the manual with the section of one plan.
func (m Manual) Only(plan string) (Manual, error) {
	var plans []layout.Plan
	for _, section := range m.Sections {
		if section.Plan != "" {
			plans = append(plans, layout.Plan{Name: section.Plan})
		}
	}
	chosen, err := layout.ChoosePlan(plans, plan)
	m.Sections = slices.DeleteFunc(slices.Clone(m.Sections), func(section Section) bool { return section.Plan != chosen.Name })
	return m, err
}

// An entry is one variable across all sections.
type entry struct {
	values.Variable
	// defaults holds the distinct defaults that the sections give it.
	defaults []string
}

func (m Manual) entries() (entries []entry) {
	var all []values.Variable
	defaults := map[string][]string{}
	for _, section := range m.Sections {
		all = append(all, section.Variables...)
		for _, variable := range section.Variables {
			if !variable.Required && !slices.Contains(defaults[variable.Name], variable.Default) {
				defaults[variable.Name] = append(defaults[variable.Name], variable.Default)
			}
		}
	}
	for _, variable := range values.Merge(all) {
		entries = append(entries, entry{Variable: variable, defaults: defaults[variable.Name]})
	}
	return entries
}
