package lcm

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// CheckOptions name a bundle to check.
type CheckOptions struct {
	BundleSource
	// Values go over the bundle's example.yaml. With either, every plan is rendered and validated.
	// Env is not asked, so that a verdict is the same on every machine.
	Values Values
	// Validation is ValidateStrict to fail on warnings, and ValidateOff to render no plan.
	Validation Validation
}

// CheckBundle judges a bundle by Cluster API's provider contract and clusterctl's release rules.
// The CRDs of core and kubeadm come from the BOM. The error is for what kept it from checking.
func (c *Client) CheckBundle(ctx context.Context, options CheckOptions) (*Report, error) {
	return withInputs(ctx, c, options.Values.load, func(op *operation, renderer *render.Renderer) (*Report, error) {
		// A bundle is judged by itself, without the overlays of whichever BOM is in use.
		renderer.Catalog.Providers = slices.DeleteFunc(renderer.Catalog.Providers, func(p *resolve.Provider) bool { return p.Type() == label.Overlay })
		survey, given, err := op.surveySource(ctx, renderer, options.BundleSource)
		if err = cmp.Or(err, options.Validation.check()); err != nil {
			return nil, err
		}
		var findings []validate.Finding
		if options.Validation != ValidateOff && (len(options.Values.Files) > 0 || len(given) > 0 || survey.Files.Has(layout.ExampleFile)) {
			if findings, err = op.checkPlans(ctx, renderer, survey, given, options.Validation); err != nil {
				return nil, err
			}
		} else if options.Validation != ValidateOff && len(survey.Plans) > 0 {
			op.notify.Stepf("No plan was rendered; for that, add %s or pass -f.", layout.ExampleFile)
		}
		report := op.report(conformance.Check(survey, findings), options.Validation == ValidateStrict)
		for _, rule := range conformance.Rules() {
			report.Rules = append(report.Rules, rule.ID)
		}
		return report, nil
	})
}

// surveySource reads a bundle as if it were in the BOM.
func (op *operation) surveySource(ctx context.Context, renderer *render.Renderer, from BundleSource) (*render.Survey, values.Layer, error) {
	bundle, err := op.openBundle(ctx, from)
	if err != nil {
		return nil, nil, err
	}
	renderer.Catalog.Put(bundle.Provider)
	given := op.values().All()
	survey, err := renderer.Survey(ctx, bundle.Provider, given)
	return survey, given, err
}

func (op *operation) checkPlans(ctx context.Context, renderer *render.Renderer, survey *render.Survey, given values.Layer, mode Validation) ([]validate.Finding, error) {
	var findings []validate.Finding
	var unchecked *validate.Finding
	var unread values.Unread
	for _, plan := range survey.Plans {
		place := plan.Path()
		if slices.ContainsFunc(survey.Faults, func(fault render.Fault) bool { return fault.File == place }) {
			continue
		}
		var cluster *render.Cluster
		request, err := renderer.ExampleRequest(ctx, survey, plan.Name, given)
		if err == nil {
			cluster, err = renderer.Cluster(ctx, request)
		}
		// example.yaml answers for the bundle's own plans, and not for those of its base.
		if errors.Is(err, values.ErrMissing) && len(given) == 0 && plan.Template != "" && !survey.Bundle.Own.Has(plan.Template) {
			op.notify.Warnf("some plans of the base were not rendered; pass their values with -f")
			continue
		}
		if err != nil {
			findings = append(findings, validate.Finding{Level: validate.Error, Rule: conformance.RuleRender, Object: "plan " + plan.Name, Place: place, Message: err.Error()})
			continue
		}
		unread.Note(request.Set, slices.DeleteFunc(request.Set.Unused(), func(value values.Value) bool {
			return slices.ContainsFunc(survey.ComponentVariables, func(v values.Variable) bool { return strings.EqualFold(v.Name, value.Key) })
		}))
		report, err := op.judge(ctx, renderer, request, cluster, mode)
		if err != nil {
			return nil, err
		}
		for _, found := range report.Findings {
			finding := validate.Finding(found)
			finding.Rule, finding.Place = conformance.RuleValid, cmp.Or(found.Place, place)
			if found.Rule == validate.RuleUnchecked {
				unchecked = &finding
				continue
			}
			finding.Object = strings.TrimSuffix("plan "+plan.Name+": "+found.Object, ": ")
			findings = append(findings, finding)
		}
	}
	unread.Warn()
	if unchecked != nil {
		findings = append(findings, *unchecked)
	}
	return findings, ctx.Err()
}
