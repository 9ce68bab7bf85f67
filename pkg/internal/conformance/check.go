// Package conformance judges a bundle by Cluster API's provider contract and clusterctl's release rules.
//
// A finding is an error only where core or clusterctl could not work with the provider.
package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// The rules without a check function. All but the last take values, so the caller of Check applies them.
const (
	RuleRender     = "plan-render"
	RuleValid      = "plan-valid"
	ruleComponents = "co-valid"
	ruleOverlay    = "overlay-run"
	ruleAdapter    = "adapter"
	ruleTest       = "test"
	ruleWaiver     = "waiver"
)

const waiverFix = "waive only rules that exist"

// Waived is the level of a finding whose rule the bundle waives.
const Waived = "waived"

// A Rule is one line of the contract.
type Rule struct {
	ID string
	// Fix says what satisfies the rule.
	Fix   string
	check func(s *subject, r reporter)
}

// Rules returns every rule.
func Rules() []Rule {
	return slices.Concat(releaseRules, fileRules, componentRules, crdRules, rbacRules, roleRules(), templateRules, []Rule{
		{ID: ruleComponents, Fix: "correct the object, which an API server would refuse"},
		{ID: RuleRender, Fix: "make every plan render with the given values, or with those of example.yaml"},
		{ID: RuleValid, Fix: "make every plan's objects fit their CRDs"},
		{ID: ruleOverlay, Fix: overlayFix},
		{ID: ruleAdapter, Fix: adapterFix},
		{ID: ruleTest, Fix: "correct the bundle, or take the new result with --update"},
		{ID: ruleWaiver, Fix: waiverFix},
	})
}

// A subject is the bundle under judgement.
type subject struct {
	*render.Inspection
	kind label.Type
	// contract is the one that metadata.yaml declares, or "".
	contract string
	crds     []*crd
}

// A reporter adds the findings of one rule.
type reporter struct {
	rule     Rule
	findings *[]validate.Finding
}

// add reports an error if broken is true, and else a warning.
func (r reporter) add(broken bool, object, place, format string, args ...any) {
	level := validate.Warning
	if broken {
		level = validate.Error
	}
	*r.findings = append(*r.findings, validate.Finding{
		Level: level, Rule: r.rule.ID, Object: object, Place: place, Message: fmt.Sprintf(format, args...), Fix: r.rule.Fix,
	})
}

// on is add for an object, at the place where it starts.
func (r reporter) on(broken bool, object *manifest.Object, format string, args ...any) {
	r.add(broken, object.String(), validate.Place(object, nil), format, args...)
}

// Check applies the rules to a bundle, adds the caller's findings, and marks those that the bundle waives.
func Check(inspection *render.Inspection, more []validate.Finding) []validate.Finding {
	s := &subject{Inspection: inspection, kind: inspection.Bundle.Type()}
	s.contract, _ = layout.Contract(inspection.Files, inspection.Bundle.Version) // the md- rules say what is wrong
	s.crds = classify(s)
	var findings []validate.Finding
	var ids []string
	for _, rule := range Rules() {
		ids = append(ids, rule.ID)
		if rule.check != nil {
			rule.check(s, reporter{rule: rule, findings: &findings})
		}
		for _, finding := range more {
			if finding.Rule == rule.ID {
				finding.Fix = cmp.Or(finding.Fix, rule.Fix)
				findings = append(findings, finding)
			}
		}
	}
	for _, waiver := range inspection.Bundle.Spec.Waivers {
		if !slices.Contains(ids, waiver.Rule) {
			findings = append(findings, validate.Finding{Level: validate.Warning, Rule: ruleWaiver, Place: bundle.ProviderFile,
				Message: fmt.Sprintf("there is no rule %q", waiver.Rule), Nearest: message.Nearest(waiver.Rule, ids), Fix: waiverFix})
		}
	}
	return waive(inspection.Bundle.Spec.Waivers, findings)
}

// waive marks the findings that a bundle waives.
func waive(waivers []bundle.Waiver, findings []validate.Finding) []validate.Finding {
	for _, waiver := range waivers {
		for i, finding := range findings {
			if finding.Rule == waiver.Rule && (waiver.Object == "" || strings.Contains(finding.Object+" "+finding.Place, waiver.Object)) {
				findings[i].Level, findings[i].Fix = Waived, "waived: "+waiver.Reason
			}
		}
	}
	return findings
}

// isProvider reports whether clusterctl would install the bundle as a provider.
func (s *subject) isProvider() bool { return s.kind != label.CertManager && s.kind != label.Overlay }
