package conformance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// BundleOptions say how to check a bundle.
type BundleOptions struct {
	// Values go over the bundle's example.yaml. With that file, or with HasValues, every plan is rendered and validated.
	Values    values.Layer
	HasValues bool
	Mode      validate.Mode
	// Update writes the results of the bundle's tests to its folder.
	Update bool
	// Quick fetches no other provider, and says nothing of what was left out.
	Quick bool
}

// CheckBundle judges a bundle by the contract, and runs its plans, its overlays and its tests.
func CheckBundle(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle, options BundleOptions) (*validate.Report, error) {
	if err := options.Mode.Check(); err != nil {
		return nil, err
	}
	// A bundle is judged by itself, without the overlays of whichever BOM is in use, and without the user's mirrors.
	alone := g.Options
	alone.BOM, alone.RenameImage, alone.MirrorImage, alone.Registries = g.BOM.Without(label.Overlay).With(bundle.Provider), nil, nil, nil
	if options.Quick {
		alone.Notify = g.Notify.Silenced()
	}
	g = g.With(alone)
	inspection, err := g.Inspector.Inspect(ctx, bundle.Provider, options.Values)
	if err != nil {
		return nil, err
	}
	var findings []validate.Finding
	switch {
	case options.Mode == validate.Off:
	case bundle.Type() == label.Overlay:
		findings = overlayTrial{g: g, overlay: inspection, given: options.Values, mayFetch: !options.Quick}.run(ctx)
	case options.HasValues || inspection.Files.Has(layout.ExampleFile):
		findings, err = checkPlans(ctx, g, inspection, options.Values, options.Mode)
		if err != nil {
			return nil, err
		}
	case len(inspection.Plans) > 0 && len(bundle.Own.Under(layout.TestsDir)) == 0:
		if len(bundle.Own.Under(layout.ClusterOverlays)) > 0 {
			findings = tryOwnOverlays(ctx, g, inspection)
		}
		g.Notify.Stepf("No plan was rendered; for that, add %s or a test, or pass -f.", layout.ExampleFile)
	}
	if options.Mode != validate.Off || options.Update {
		failed, err := runTests(ctx, g, bundle, options.Update)
		if err != nil {
			return nil, err
		}
		findings = append(findings, failed...)
	}
	if options.Mode != validate.Off && len(inspection.Faults) == 0 {
		refused, err := checkComponents(ctx, g, inspection, options.Values)
		if err != nil {
			return nil, err
		}
		findings = append(findings, refused...)
	}
	findings = slices.Concat(findings, checkPolicies(ctx, g, bundle), checkAdapters(ctx, g, bundle))
	report := validate.NewReport(Check(inspection, findings), options.Mode, g.Notify)
	for _, rule := range Rules() {
		report.Rules = append(report.Rules, rule.ID)
	}
	return report, ctx.Err()
}

// checkPolicies compiles a bundle's admission policies, also those that no plan's objects match.
func checkPolicies(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle) (findings []validate.Finding) {
	report := func(err error) {
		if err != nil {
			findings = append(findings, validate.Finding{Level: validate.Error, Rule: RuleValid, Place: layout.PoliciesDir,
				Message: message.ForCommandLine(err), Fix: "correct the policy"})
		}
	}
	policies, err := g.Policies(ctx, bundle)
	report(err)
	for _, policy := range policies {
		report(policy.Check())
		report(policy.CheckResources(func(group string) []string { return resourcesOf(ctx, g, bundle, group) }))
	}
	return findings
}

// resourcesOf returns the resources of a group, as far as Kubernetes, core and a bundle define them.
func resourcesOf(ctx context.Context, g *generate.Generator, bundle *resolve.Bundle, group string) (resources []string) {
	for _, kind := range kinds.BuiltinKinds(group) {
		resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
		resources = append(resources, resource.Resource)
	}
	options := render.CRDOptions{FetchPolicy: resolve.Cached, Set: values.New(nil, nil, nil, g.Notify), Lenient: true}
	for _, provider := range append(g.BOM.Defaults(), bundle.Provider) {
		if !provider.IsCached(ctx) {
			continue
		}
		definitions, _ := g.CRDs.Definitions(ctx, provider, options) // what is not at hand cannot be compared
		for _, definition := range definitions {
			if resource, _, _ := strings.Cut(definition.Name, "."); definition.Group == group {
				resources = append(resources, resource)
			}
		}
	}
	return resources
}

// checkComponents returns the API server's verdict on a bundle's components.
func checkComponents(ctx context.Context, g *generate.Generator, inspection *render.Inspection, given values.Layer,
) ([]validate.Finding, error) {
	findings, err := g.ComponentErrors(ctx, inspection, given)
	for i := range findings {
		findings[i].Rule = ruleComponents
	}
	return findings, err
}

// checkPlans renders and validates each plan that can be read.
func checkPlans(ctx context.Context, g *generate.Generator, inspection *render.Inspection, given values.Layer, mode validate.Mode,
) ([]validate.Finding, error) {
	var findings []validate.Finding
	var unchecked *validate.Finding
	var unread values.Unread
	var unrendered []string
	for _, plan := range inspection.Plans {
		place := plan.Path()
		if slices.ContainsFunc(inspection.Faults, func(fault render.Fault) bool { return fault.File == place }) {
			continue
		}
		var cluster *render.Cluster
		request, err := g.Inspector.ExampleRequest(ctx, inspection, plan.Name, given)
		if err == nil {
			cluster, err = g.Clusters.Render(ctx, request)
		}
		// example.yaml answers for the bundle's own plans, and not for those of its base.
		if values.IsMissing(err) && len(given) == 0 && plan.Template != "" && !inspection.Bundle.Own.Has(plan.Template) {
			unrendered = append(unrendered, plan.Name)
			continue
		}
		if err != nil {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: RuleRender, Object: "plan " + plan.Name, Place: place, Message: message.ForCommandLine(err),
			})
			continue
		}
		unread.Note(request.Set, slices.DeleteFunc(request.Set.Unused(), func(value values.Value) bool {
			return slices.ContainsFunc(inspection.Variables(), func(v values.Variable) bool { return strings.EqualFold(v.Name, value.Key) })
		}))
		report, _, err := g.Validate(ctx, generate.Cluster{Cluster: cluster, Request: request}, mode)
		if err != nil {
			return nil, err
		}
		for _, found := range report.Findings {
			finding := found
			finding.Rule, finding.Place = RuleValid, cmp.Or(found.Place, place)
			// What boots depends on the version of Kubernetes, which the bundle's users choose.
			if found.Rule == validate.RuleBoot && found.Level == validate.Error {
				finding.Level = validate.Warning
			}
			if found.Rule == validate.RuleUnchecked {
				unchecked = &finding
				continue
			}
			finding.Object = strings.TrimSuffix("plan "+plan.Name+": "+found.Object, ": ")
			findings = append(findings, finding)
		}
	}
	unread.Warn()
	if len(unrendered) > 0 {
		g.Notify.Warnf("some plans of the base were not rendered, for want of values: %s", message.List(unrendered))
	}
	if unchecked != nil {
		findings = append(findings, *unchecked)
	}
	return findings, ctx.Err()
}
