package generate

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// traitsOf returns what some bundles, and the BOM's providers with some names, say of their kinds.
func (g *Generator) traitsOf(ctx context.Context, bundles []*resolve.Bundle, providers []string) (contract.Traits, error) {
	bundles, err := g.withProviders(ctx, bundles, providers)
	traits := contract.Traits{}
	for _, bundle := range bundles {
		maps.Copy(traits, bundle.Spec.Kinds)
	}
	return traits, err
}

// settersOf returns the variables for which the cluster's overlays set a field of its kubeadm configs. It tells the user's from
// those that are only the BOM's defaults.
func (c Cluster) settersOf(field string) (given, defaults []string) {
	for _, bundle := range c.Bundles {
		for _, name := range slices.Sorted(maps.Keys(bundle.Spec.Sets)) {
			if !slices.Contains(bundle.Spec.Sets[name], field) {
				continue
			}
			value, _ := c.Request.Set.Lookup(name)
			switch plain := yamldoc.Plain(value.Text); {
			case plain == nil, plain == false, value.Text == "", value.Text == "[]":
			case value.Source == values.FromBOM:
				defaults = append(defaults, name)
			default:
				given = append(given, name)
			}
		}
	}
	return given, defaults
}

// dropRefusedDefaults takes out of a cluster's values the BOM's defaults with which its machines would not boot. It reports
// whether there were any.
func (g *Generator) dropRefusedDefaults(cluster Cluster) (dropped bool) {
	traits := cluster.Traits()
	for _, object := range cluster.Objects {
		for _, field := range traits.CloudConfig(object).Refuses {
			_, defaults := cluster.settersOf(field)
			for _, name := range defaults {
				cluster.Request.Set.DropDefault(name)
				dropped = true
				g.Notify.Warnf("%sthe BOM's %s is left out, since the machines of a %s would not boot with it",
					message.NotePrefix, name, object.GetKind())
			}
		}
	}
	return dropped
}

// nameFeature puts the variables behind a finding of the rule feature into it. One that only the BOM causes becomes a note.
func (c Cluster) nameFeature(finding validate.Finding) validate.Finding {
	given, defaults := c.settersOf(finding.Field[strings.LastIndex(finding.Field, ".")+1:])
	switch {
	case len(given) > 0:
		finding.Cause, finding.Fix = "variable "+strings.Join(given, " or "), "leave out "+message.List(given)
	case len(defaults) > 0:
		finding.Level, finding.Cause, finding.Fix = validate.Note, "the BOM's "+strings.Join(defaults, " or "), ""
	}
	return finding
}

// refused returns a finding for what the plan and its overlays could not apply. That is an error if the user asked for it, and a
// note if it is only a default.
func (c Cluster) refused() (findings []validate.Finding) {
	for _, refusal := range c.Refusals {
		var given, defaults []string
		for _, name := range refusal.Variables {
			if value, isSet := c.Request.Set.Lookup(name); isSet && value.Source == values.FromBOM {
				defaults = append(defaults, name)
			} else {
				given = append(given, name)
			}
		}
		finding := validate.Finding{Rule: validate.RuleFeature, Object: refusal.Object}
		if len(defaults) > 0 {
			finding.Level, finding.Message = validate.Note, "the BOM's "+refusal.Text(defaults)
			findings = append(findings, finding)
		}
		if len(given) > 0 || len(defaults) == 0 {
			finding.Level, finding.Message = validate.Error, refusal.Text(given)
			if len(given) > 0 {
				finding.Fix = "leave out " + message.List(given)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}
