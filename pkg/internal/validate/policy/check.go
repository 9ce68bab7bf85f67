package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gobuffalo/flect"
	"github.com/opencontainers/go-digest"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/validate/builtin"
)

// checkSpec refuses a policy that an API server would, or that could never match.
func checkSpec(spec admissionv1.ValidatingAdmissionPolicySpec) error {
	switch {
	case spec.MatchConstraints == nil || len(spec.MatchConstraints.ResourceRules) == 0:
		return errors.New("it has no spec.matchConstraints.resourceRules")
	case len(spec.Validations)+len(spec.AuditAnnotations) == 0:
		return errors.New("it has no spec.validations")
	case spec.FailurePolicy != nil && *spec.FailurePolicy != admissionv1.Fail && *spec.FailurePolicy != admissionv1.Ignore:
		return errors.New("spec.failurePolicy must be Fail or Ignore")
	}
	return checkMatch("spec.matchConstraints", spec.MatchConstraints)
}

func checkMatch(at string, match *admissionv1.MatchResources) error {
	if match == nil {
		return nil
	}
	var errs field.ErrorList
	for i, rules := range [][]admissionv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for j, rule := range rules {
			path := field.NewPath(at, []string{"resourceRules", "excludeResourceRules"}[i]).Index(j)
			errs = append(append(errs, builtin.CheckRule(rule.RuleWithOperations, path)...), checkNames(rule.Rule, path)...)
		}
	}
	if policy := match.MatchPolicy; policy != nil && *policy != admissionv1.Exact && *policy != admissionv1.Equivalent {
		errs = append(errs, field.NotSupported(field.NewPath(at, "matchPolicy"), *policy, []string{"Equivalent", "Exact"}))
	}
	_, objectErr := metav1.LabelSelectorAsSelector(match.ObjectSelector)
	_, namespaceErr := metav1.LabelSelectorAsSelector(match.NamespaceSelector)
	return errors.Join(errs.ToAggregate(), objectErr, namespaceErr)
}

// checkNames finds the names that a server takes, and that no request has.
func checkNames(rule admissionv1.Rule, path *field.Path) (errs field.ErrorList) {
	for _, resource := range rule.Resources {
		if lower := strings.ToLower(resource); lower != resource {
			errs = append(errs, field.Invalid(path.Child("resources"), resource,
				"a resource is a plural in lower case: "+flect.Pluralize(lower)))
		}
	}
	for _, name := range slices.Concat(rule.APIGroups, rule.APIVersions) {
		if name != strings.ToLower(name) || strings.Contains(name, "/") || name == "core" {
			errs = append(errs, field.Invalid(path, name, `groups and versions stand apart and in lower case, and the core group is ""`))
		}
	}
	return errs
}

func checkActions(binding *admissionv1.ValidatingAdmissionPolicyBinding) error {
	isUnknown := func(action admissionv1.ValidationAction) bool {
		return action != admissionv1.Deny && action != admissionv1.Warn && action != admissionv1.Audit
	}
	if actions := binding.Spec.ValidationActions; len(actions) == 0 || slices.ContainsFunc(actions, isUnknown) {
		return errors.New("spec.validationActions must list Deny, Warn or Audit")
	}
	return nil
}

// CheckResources refuses a rule whose resource is nearly one that its group has. known need not be complete.
func (p *Policy) CheckResources(known func(group string) []string) (err error) {
	for _, rule := range p.definition.Spec.MatchConstraints.ResourceRules {
		var names []string
		for _, group := range rule.APIGroups {
			names = append(names, known(group)...)
		}
		for _, resource := range rule.Resources {
			resource, _, _ = strings.Cut(resource, "/")
			nearest := message.Nearest(resource, names)
			// Providers share their groups, and their resources differ by a few letters.
			isSure := nearest == flect.Pluralize(resource) || !slices.ContainsFunc(rule.APIGroups, isShared)
			if nearest != "" && isSure && !slices.Contains(names, resource) {
				wanted := schema.GroupResource{Group: rule.APIGroups[0], Resource: resource}
				err = errors.Join(err, fmt.Errorf("policy %s: there is no resource %s; did you mean %q?", p.Name(), wanted, nearest))
			}
		}
	}
	return err
}

func isShared(group string) bool { return strings.HasSuffix(group, ".cluster.x-k8s.io") }

// Rules returns the policy's expressions, and a hash of all else that decides when they hold.
func (p *Policy) Rules() (expressions []string, rest digest.Digest) {
	spec := p.definition.Spec
	for _, validation := range spec.Validations {
		expressions = append(expressions, strings.Join(strings.Fields(validation.Expression), " "))
	}
	spec.Validations = nil
	parts := []any{spec, p.bindings}
	for i := 0; spec.ParamKind != nil && i < len(p.params); i++ {
		parts = append(parts, p.params[i].Object)
	}
	data, _ := json.Marshal(parts) // it came from JSON
	return expressions, digest.FromBytes(data)
}
