package policy

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// An Action is what a cluster would do about a violation.
type Action int

// The actions. Unchecked says that the policy could not be evaluated offline.
const (
	Deny Action = iota
	Warn
	Audit
	Unchecked
)

// A Violation is one validation that an object fails.
type Violation struct {
	Action Action
	// Field is the one that the message starts with, else the first that the expression reads.
	Field, Message, Fix string
}

// Evaluate returns what the policy says to a request.
func (p *Policy) Evaluate(ctx context.Context, request Request) (violations []Violation) {
	attributes, namespace := request.attributes(), request.namespace()
	matches, doubt := request.matches(p.definition.Spec.MatchConstraints, attributes, namespace)
	if !matches {
		return nil
	}
	for _, binding := range p.bindings {
		bound, bindingDoubt := request.matches(binding.Spec.MatchResources, attributes, namespace)
		if !bound {
			continue
		}
		params, paramDoubt := p.paramsOf(binding, request)
		if why := cmp.Or(doubt, bindingDoubt, paramDoubt); why != "" {
			violations = append(violations, Violation{Action: Unchecked, Message: "it was not evaluated, since " + why})
			continue
		}
		for _, param := range params {
			violations = append(violations, p.run(ctx, attributes, param, namespace, actionOf(binding))...)
		}
	}
	return slices.Compact(violations)
}

func actionOf(binding *admissionv1.ValidatingAdmissionPolicyBinding) Action {
	switch actions := binding.Spec.ValidationActions; {
	case slices.Contains(actions, admissionv1.Deny):
		return Deny
	case slices.Contains(actions, admissionv1.Warn):
		return Warn
	}
	return Audit
}

var (
	leadingField = regexp.MustCompile(`^((?:spec|metadata|data)[\w.\[\]/-]*): `)
	readField    = regexp.MustCompile(`\bobject((?:\.\??\w+\b)+)(\()?`)
	allowAll     = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
		return authorizer.DecisionAllow, "", nil
	})
)

func (p *Policy) run(ctx context.Context, attributes admission.Attributes, param runtime.Object, namespace *corev1.Namespace, action Action,
) (violations []Violation) {
	versioned := &admission.VersionedAttributes{
		Attributes: attributes, VersionedKind: attributes.GetKind(),
		VersionedObject: attributes.GetObject(), VersionedOldObject: attributes.GetOldObject(),
	}
	// The policy's failurePolicy says whether an expression that does not compile denies.
	validator, broken := p.validator()
	result := validator.Validate(ctx, attributes.GetResource(), versioned, param, namespace, celconfig.RuntimeCELCostBudget, allowAll)
	for i, decision := range result.Decisions {
		if decision.Action != validating.ActionDeny {
			continue
		}
		violation := Violation{Action: action}
		violation.Message, violation.Fix, _ = strings.Cut(decision.Message, ". Fix: ")
		if broken != nil && decision.Evaluation == validating.EvalError {
			violation.Fix = "correct the expression in the bundle's policies/"
		} else if match := leadingField.FindStringSubmatch(violation.Message); match != nil {
			violation.Field, violation.Message = match[1], violation.Message[len(match[0]):]
		} else if validations := p.definition.Spec.Validations; len(validations) == len(result.Decisions) {
			violation.Field = firstField(validations[i].Expression)
		}
		violations = append(violations, violation)
	}
	return violations
}

// firstField returns the first path that an expression reads from the object, or a later one that extends it.
// So `has(object.spec.a) && object.spec.a.b > 0` gives spec.a.b.
func firstField(expression string) (field string) {
	for _, match := range readField.FindAllStringSubmatch(expression, -1) {
		path := strings.ReplaceAll(match[1], "?", "")
		if match[2] != "" {
			path = path[:strings.LastIndex(path, ".")]
		}
		if path = strings.TrimPrefix(path, "."); strings.HasPrefix(path, field) {
			field = path
		}
	}
	return field
}

// paramsOf returns the parameters that a binding names, or one nil for a policy that takes none.
func (p *Policy) paramsOf(binding *admissionv1.ValidatingAdmissionPolicyBinding, request Request) (params []runtime.Object, doubt string) {
	paramKind, ref := p.definition.Spec.ParamKind, binding.Spec.ParamRef
	if paramKind == nil || ref == nil {
		return []runtime.Object{nil}, ""
	}
	kind := schema.FromAPIVersionAndKind(paramKind.APIVersion, paramKind.Kind).GroupKind()
	for _, object := range slices.Concat(p.params, request.Manifest(kind)) {
		inPlace := object.GetNamespace() == "" || object.GetNamespace() == cmp.Or(ref.Namespace, request.Object.GetNamespace())
		if object.GroupKind() != kind || !inPlace {
			continue
		}
		if object.GetName() == ref.Name || ref.Name == "" && selects(ref.Selector, object.GetLabels()) {
			params = append(params, &object.Unstructured)
		}
	}
	if len(params) == 0 {
		return nil, fmt.Sprintf("its parameter, a %s, is neither beside it nor in the manifest", kind.Kind)
	}
	return params, ""
}
