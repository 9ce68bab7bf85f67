package conformance

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

const overlayFix = "make the overlay fit, or list in appliesTo the providers that it is for"

// An overlayTrial runs an overlay bundle on the plans and components of the BOM's providers. Only what fails with the
// overlay, and not without it, counts.
type overlayTrial struct {
	g       *generate.Generator
	overlay *render.Inspection
	given   values.Layer
	// mayFetch allows fetching the providers that appliesTo names. Others count only if they are at hand.
	mayFetch bool
}

func (t overlayTrial) run(ctx context.Context) (findings []validate.Finding) {
	// The runs repeat what an ordinary one would say of each plan.
	quiet := t.g.Options
	quiet.Notify = t.g.Notify.Silenced()
	t.g = t.g.With(quiet)
	own, err := t.values()
	if err != nil {
		return []validate.Finding{t.finding(validate.Error, layout.ExampleFile, "%s", message.ForCommandLine(err))}
	}
	// Another rule reports the files that cannot be read.
	if len(t.overlay.Faults) > 0 {
		return nil
	}
	findings = t.misspeltNames()
	before := t.g.WithBOM(t.g.BOM.Before(t.overlay.Bundle.Provider))
	t.g = t.g.WithBOM(before.BOM.With(t.overlay.Bundle.Provider))
	if len(t.overlay.Files.Under(layout.ClusterOverlays)) > 0 || layout.HasResources(t.overlay.Files) {
		findings = append(findings, t.onPlans(ctx, before, own)...)
	}
	if len(t.overlay.Files.Under(layout.ComponentsOverlays)) > 0 {
		findings = append(findings, t.onComponents(ctx, before, own)...)
	}
	return findings
}

// misspeltNames finds the entries of activatedBy and appliesTo that keep the overlay from ever running.
func (t overlayTrial) misspeltNames() (findings []validate.Finding) {
	check := func(field, name string, known []string) {
		if nearest := message.Nearest(name, known); nearest != "" && !slices.Contains(known, name) {
			finding := t.finding(validate.Warning, bundle.ProviderFile, "%s names %s", field, name)
			finding.Nearest, finding.Fix = nearest, "correct the name"
			findings = append(findings, finding)
		}
	}
	var variables, providers []string
	for _, variable := range t.overlay.OverlayVariables {
		variables = append(variables, variable.Name)
	}
	for _, provider := range t.g.BOM.Providers {
		providers = append(providers, label.Short(provider.Name))
	}
	for _, name := range t.overlay.Bundle.Spec.ActivatedBy {
		check("activatedBy", name, variables)
	}
	for _, name := range t.overlay.Bundle.Spec.AppliesTo {
		check("appliesTo", label.Short(name), providers)
	}
	return findings
}

func (t overlayTrial) finding(level, place, format string, args ...any) validate.Finding {
	return validate.Finding{
		Level: level, Rule: ruleOverlay, Object: t.overlay.Bundle.Name, Place: place,
		Message: fmt.Sprintf(format, args...), Fix: overlayFix,
	}
}

func (t overlayTrial) notRun(place, why, fix string) []validate.Finding {
	finding := t.finding(validate.Note, place, "these overlays were not run: %s", why)
	finding.Fix = fix
	return []validate.Finding{finding}
}

// values returns those of the trial. From the highest rank down they are the user's, the BOM's, those of example.yaml, and
// stand-ins for what the overlay needs in order to run.
func (t overlayTrial) values() (values.Layer, error) {
	bundle := t.overlay.Bundle
	example, err := render.Example(t.overlay.Files)
	layer := t.given.Over(t.g.BOM.ValuesFor(nil, bundle.Provider).Over(example))
	isActive := slices.ContainsFunc(bundle.Spec.ActivatedBy, func(name string) bool { return layer[name] != nil })
	for _, variable := range t.overlay.OverlayVariables {
		if layer[variable.Name] == nil && (variable.Required || !isActive && slices.Contains(bundle.Spec.ActivatedBy, variable.Name)) {
			layer.Put(variable.Name, standIn(variable), standInSource)
		}
	}
	return layer, err
}

// standInText is the text of a stand-in, and standInSource its source.
const standInText = "made-up"

var standInSource = values.Place("a made-up value")

// standIn returns a value for a variable that a trial needs and nobody has given.
func standIn(variable values.Variable) string {
	switch {
	case variable.Example != "":
		return variable.Example
	case len(variable.Allowed) > 0:
		return variable.Allowed[len(variable.Allowed)-1]
	}
	return cmp.Or(map[string]string{"integer": "1", "number": "1", "boolean": "true", "object": "{}"}[variable.Type], standInText)
}

// isRefusedStandIn reports whether the overlay's schema wants something better than a stand-in.
func (t overlayTrial) isRefusedStandIn(ctx context.Context, own values.Layer) bool {
	inspection, err := t.g.Inspector.Inspect(ctx, t.overlay.Bundle.Provider, own)
	return err == nil && slices.ContainsFunc(inspection.Refused, func(name string) bool {
		return own[name] != nil && own[name].Source == standInSource
	})
}

// open returns a provider's bundle, or nil if that is neither at hand nor to be fetched. isWhole says that all its files,
// with those of its base, could be read.
func (t overlayTrial) open(ctx context.Context, provider *resolve.Provider) (bundle *resolve.Bundle, isWhole bool) {
	mayFetch := t.mayFetch && len(t.overlay.Bundle.Spec.AppliesTo) > 0
	if !mayFetch && !provider.IsCached(ctx) {
		return nil, false
	}
	bundle, err := provider.Open(ctx)
	if err != nil {
		return nil, false
	}
	policy := resolve.Cached
	if mayFetch {
		policy = resolve.Remote
	}
	_, err = bundle.Files(ctx, policy)
	return bundle, err == nil
}

// onComponents runs the overlay as an installation of all the providers that it is for would.
func (t overlayTrial) onComponents(ctx context.Context, before *generate.Generator, own values.Layer) []validate.Finding {
	var providers []*resolve.Provider
	for _, provider := range before.BOM.Without(label.Overlay).Providers {
		if !t.overlay.Bundle.AppliesTo(provider.Name) {
			continue
		}
		if _, isWhole := t.open(ctx, provider); !isWhole {
			return t.notRun(layout.ComponentsOverlays, provider.Name+" is not at hand", "run `lcm provider pull`")
		}
		providers = append(providers, provider)
	}
	if len(providers) == 0 || t.isRefusedStandIn(ctx, own) {
		return t.notRun(layout.ComponentsOverlays, "they need a provider that they are for, and values",
			"add them to the BOM and to "+layout.ExampleFile)
	}
	run := func(g *generate.Generator) error {
		selection := component.Selection{Providers: providers, Set: values.New(nil, nil, own, g.Notify), Placeholders: true}
		components, err := g.Components.Render(ctx, selection)
		if err != nil {
			return err
		}
		return g.CheckOverlaid(ctx, selection.Set, components)
	}
	if err := run(t.g); err != nil && run(before) == nil {
		return []validate.Finding{t.finding(validate.Error, layout.ComponentsOverlays, "%s", message.ForCommandLine(err))}
	}
	return nil
}
