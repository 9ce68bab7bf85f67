package conformance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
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
		bundle, isWhole := t.reach(ctx, provider)
		if bundle == nil {
			continue
		}
		files, main := bundle.Own, bundle.Spec.DefaultPlan
		if isWhole {
			files, _ = bundle.Files(ctx, resolve.Cached) // reach has read them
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

func (t overlayTrial) onPlans(ctx context.Context, before *generate.Generator, own values.Layer) (findings []validate.Finding) {
	if t.isRefusedStandIn(ctx, own) {
		return t.notRun(layout.ClusterOverlays, "they need values", "add "+layout.ExampleFile+", or examples to the schema")
	}
	targets := t.targets(ctx, own)
	results, errs := syncx.Each(syncx.Cores(), targets, func(on target) ([]string, error) { return t.onPlan(ctx, before, on, own) })
	// One mistake fails on most plans in the same words.
	var problems []string
	plans, certain := map[string][]string{}, map[string]bool{}
	for i, on := range targets {
		for _, problem := range results[i] {
			if plans[problem] == nil {
				problems = append(problems, problem)
			}
			plans[problem] = append(plans[problem], label.Short(on.bundle.Name)+"/"+on.plan)
			certain[problem] = certain[problem] || on.isMain
		}
	}
	if !slices.Contains(errs, nil) {
		return t.notRun(layout.ClusterOverlays, "no plan of a provider that they are for is at hand and renders",
			"run `lcm provider pull`, or give the plan's values in "+layout.ExampleFile)
	}
	for _, problem := range problems {
		level := validate.Warning
		if certain[problem] {
			level = validate.Error
		}
		findings = append(findings, t.finding(level, layout.ClusterOverlays, "on %s: %s", message.List(plans[problem]), problem))
	}
	return findings
}

// onPlan returns what the overlay breaks in a plan. The error is for a plan that does not render by itself.
func (t overlayTrial) onPlan(ctx context.Context, before *generate.Generator, on target, own values.Layer) (problems []string, err error) {
	example, err := render.Example(on.bundle.Own)
	if err != nil {
		return nil, err
	}
	given := own.Over(t.g.BOM.ValuesFor(nil, on.bundle.Provider).Over(example.Over(values.One(values.ClusterName, "example", standInSource))))
	request := func() render.Request {
		return render.Request{Provider: on.bundle.Provider, Plan: on.plan, Set: values.New(nil, nil, given, t.g.Notify), Trial: true}
	}
	variables, err := before.Clusters.Variables(ctx, request())
	if err != nil {
		return nil, err
	}
	for _, variable := range variables {
		if variable.Name == values.KubernetesVersion {
			variable.Example = cmp.Or(variable.Example, render.ExampleVersion)
		}
		if variable.Required && variable.Source == "" {
			given.Put(variable.Name, standIn(variable), standInSource)
		}
	}
	known, err := errorsOf(ctx, before, request())
	if err != nil {
		return nil, err
	}
	found, failure := errorsOf(ctx, t.g, request())
	if failure != nil {
		return []string{strings.TrimPrefix(failure.Error(), t.overlay.Bundle.Name+": ")}, nil
	}
	for _, finding := range found {
		// A policy rightly refuses what its users must set.
		isKnown := finding.Rule == validate.RulePolicy || slices.ContainsFunc(known, func(other validate.Finding) bool {
			return other.Object == finding.Object && other.Field == finding.Field
		})
		if !isKnown {
			finding.Place, finding.Cause = "", ""
			problems = append(problems, finding.String())
		}
	}
	return problems, nil
}

// errorsOf renders a cluster, and returns the errors that validation finds in it.
func errorsOf(ctx context.Context, g *generate.Generator, request render.Request) ([]validate.Finding, error) {
	cluster, err := g.Clusters.Render(ctx, request)
	if err != nil {
		return nil, err
	}
	report, _, err := g.Validate(ctx, generate.Cluster{Cluster: cluster, Request: request}, validate.On)
	return slices.DeleteFunc(report.Findings, func(finding validate.Finding) bool { return finding.Level != validate.Error }), err
}
