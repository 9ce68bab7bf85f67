package conformance

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A target is a plan to run the overlay on.
type target struct {
	bundle *resolve.Bundle
	plan   string
	// isMain marks the provider's default plan, or the one that the values name.
	isMain bool
}

// targets returns the main plan and the ytt plans of each provider that the overlay is for.
func (t overlayTrial) targets(ctx context.Context, own values.Layer) (targets []target) {
	for _, provider := range t.g.BOM.OfType(label.Infrastructure) {
		if chosen := own[values.Infrastructure]; chosen != nil {
			if named, _ := t.g.BOM.Find(label.Infrastructure, chosen.Text); named != provider {
				continue
			}
		}
		if !t.overlay.Bundle.AppliesTo(provider.Name) {
			continue
		}
		bundle, isWhole := t.open(ctx, provider)
		if bundle == nil {
			continue
		}
		files, main := bundle.Own, bundle.Spec.DefaultPlan
		if isWhole {
			files, _ = bundle.Files(ctx, resolve.Cached) // open has read them
		}
		if chosen := own[values.Plan]; chosen != nil {
			main = chosen.Text
		}
		plans := layout.Plans(files, provider.Name)
		mainPlan, _ := layout.ChoosePlan(plans, main) // there may be none
		for _, plan := range plans {
			if plan == mainPlan || plan.IsDir() {
				targets = append(targets, target{bundle: bundle, plan: plan.Name, isMain: plan == mainPlan})
			}
		}
	}
	return targets
}

// An outcome is what an overlay did to a plan.
type outcome struct {
	changed  bool
	problems []string
}

const giveValues = "give values in " + layout.ExampleFile + ", or examples in the schema"

func (t overlayTrial) onPlans(ctx context.Context, before *generate.Generator, own values.Layer) []validate.Finding {
	if t.isRefusedStandIn(ctx, own) {
		return t.notRun(t.place(), "they need values", giveValues)
	}
	targets := t.targets(ctx, own)
	outcomes, errs := syncx.Each(syncx.Cores(), targets, func(on target) (outcome, error) { return t.onPlan(ctx, before, on, own) })
	switch {
	case !slices.Contains(errs, nil):
		return t.notRun(t.place(), "no plan of a provider that they are for is in the BOM, is at hand and renders",
			"run `lcm provider pull`, or give the plan's values in "+layout.ExampleFile)
	case !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.changed }):
		finding := t.finding(validate.Warning, t.place(), "it changes none of the plans that it was run on")
		finding.Fix = "correct what it matches, or give values in " + layout.ExampleFile + " with which it acts"
		return []validate.Finding{finding}
	}
	return t.gather(targets, outcomes)
}

// gather makes one finding of each problem, since a mistake fails on most plans in the same words.
func (t overlayTrial) gather(targets []target, outcomes []outcome) (findings []validate.Finding) {
	var problems []string
	plans, onMain := map[string][]string{}, map[string]bool{}
	for i, on := range targets {
		for _, problem := range outcomes[i].problems {
			if plans[problem] == nil {
				problems = append(problems, problem)
			}
			plans[problem] = append(plans[problem], label.Short(on.bundle.Name)+"/"+on.plan)
			onMain[problem] = onMain[problem] || on.isMain
		}
	}
	for _, problem := range problems {
		finding := t.finding(validate.Warning, t.place(), "on %s: %s", message.List(plans[problem]), problem)
		switch {
		case strings.Contains(problem, standInText):
			finding.Level, finding.Fix = validate.Note, "lcm made that value up; "+giveValues
		case onMain[problem]:
			finding.Level = validate.Error
		}
		findings = append(findings, finding)
	}
	return findings
}

// request returns a function that makes a new request for the plan on each call. From the highest rank down its values are
// top, the BOM's, the bundle's examples, and stand-ins for the required variables that still have none.
func (on target) request(ctx context.Context, g *generate.Generator, top values.Layer) (func() render.Request, error) {
	example, err := render.Example(on.bundle.Own)
	if err != nil {
		return nil, err
	}
	defaults := example.Over(values.One(values.ClusterName, "example", standInSource))
	given := top.Over(g.BOM.ValuesFor(nil, on.bundle.Provider).Over(defaults))
	request := func() render.Request {
		return render.Request{Provider: on.bundle.Provider, Plan: on.plan, Set: values.New(nil, nil, given, g.Notify), Trial: true}
	}
	variables, err := g.Clusters.Variables(ctx, request())
	for _, variable := range variables {
		if variable.Name == values.KubernetesVersion {
			variable.Example = cmp.Or(variable.Example, render.ExampleVersion)
		}
		if variable.Required && !variable.Source.IsKnown() {
			given.Put(variable.Name, standIn(variable), standInSource)
		}
	}
	return request, err
}

// onPlan returns what the overlay does to a plan. The error is for a plan that does not render by itself.
func (t overlayTrial) onPlan(ctx context.Context, before *generate.Generator, on target, own values.Layer) (outcome, error) {
	request, err := on.request(ctx, before, own)
	if err != nil {
		return outcome{}, err
	}
	plain, known, err := renderAndValidate(ctx, before, request())
	if err != nil {
		return outcome{}, err
	}
	overlaid, found, failure := renderAndValidate(ctx, t.g, request())
	// A schema may rule plans out.
	if bad, ok := errors.AsType[*values.BadError](failure); ok && bad.Variable == values.Plan {
		return outcome{changed: true}, nil
	}
	if failure != nil {
		problem := strings.TrimPrefix(message.ForCommandLine(failure), t.overlay.Bundle.Name+": ")
		return outcome{changed: true, problems: []string{problem}}, nil
	}
	result := outcome{changed: len(diff.Objects(plain, overlaid, t.g.Notify)) > 0}
	for _, finding := range found {
		// A policy rightly refuses what its users must set, and an adapter what its machines cannot take.
		isKnown := finding.Rule == validate.RulePolicy || finding.Rule == validate.RuleFeature && finding.Field == ""
		isKnown = isKnown || slices.ContainsFunc(known, func(other validate.Finding) bool {
			return other.Object == finding.Object && other.Field == finding.Field
		})
		if !isKnown {
			finding.Place, finding.Cause = "", ""
			result.problems = append(result.problems, finding.String())
		}
	}
	return result, nil
}

// renderAndValidate renders a cluster, and returns its objects with the errors that validation finds in them.
func renderAndValidate(ctx context.Context, g *generate.Generator, request render.Request,
) ([]*manifest.Object, []validate.Finding, error) {
	cluster, err := g.Clusters.Render(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	report, _, err := g.Validate(ctx, generate.Cluster{Cluster: cluster, Request: request}, validate.On)
	isMild := func(finding validate.Finding) bool { return finding.Level != validate.Error }
	return cluster.Objects, slices.DeleteFunc(report.Findings, isMild), err
}

// tryOwnOverlays runs a provider's cluster overlays on its main plan, for a bundle that gives no values to do so with.
func tryOwnOverlays(ctx context.Context, g *generate.Generator, inspection *render.Inspection) []validate.Finding {
	main, _ := layout.ChoosePlan(inspection.Plans, inspection.Bundle.Spec.DefaultPlan) // rendering refuses a bundle without one
	request, err := target{bundle: inspection.Bundle, plan: main.Name}.request(ctx, g, nil)
	if err == nil {
		_, err = g.Clusters.Render(ctx, request())
	}
	if _, inOverlay := errors.AsType[render.OverlayError](err); !inOverlay || strings.Contains(err.Error(), standInText) {
		return nil
	}
	return []validate.Finding{{
		Level: validate.Error, Rule: ruleOverlay, Object: "plan " + main.Name, Place: layout.ClusterOverlays,
		Message: message.ForCommandLine(err), Fix: "make the overlay fit the plan",
	}}
}

// place returns the folder whose files run on a plan.
func (t overlayTrial) place() string {
	if len(t.overlay.Files.Under(layout.ClusterOverlays)) == 0 {
		return layout.ResourcesDir
	}
	return layout.ClusterOverlays
}
