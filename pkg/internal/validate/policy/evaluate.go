package policy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Request is the creation of an object, or its update if Old is not nil.
type Request struct {
	// Object and Old are as the server would store them.
	Object, Old *manifest.Object
	Resource    string
	Namespaced  bool
	// Manifest returns the objects of a kind that are applied with it.
	Manifest func(kind schema.GroupKind) []*manifest.Object
}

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
	for _, binding := range p.bindings {
		if !matches {
			break
		}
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

// firstField returns the longest path that an expression reads from the object at its first mention of that.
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

func (r Request) attributes() admission.Attributes {
	object := &r.Object.Unstructured
	namespace := ""
	if r.Namespaced {
		namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	}
	gvk := object.GroupVersionKind()
	operation, options, old := admission.Create, runtime.Object(&metav1.CreateOptions{}), runtime.Object(nil)
	if r.Old != nil {
		operation, options, old = admission.Update, &metav1.UpdateOptions{}, &r.Old.Unstructured
	}
	return admission.NewAttributesRecord(object, old, gvk, namespace, object.GetName(), gvk.GroupVersion().WithResource(r.Resource), "",
		operation, options, false, &user.DefaultInfo{Name: "lcm", Groups: []string{user.AllAuthenticated}})
}

// namespace returns the object's namespace, or nil if it has none. One that is not in the manifest has no UID.
func (r Request) namespace() *corev1.Namespace {
	if !r.Namespaced {
		return nil
	}
	name := cmp.Or(r.Object.GetNamespace(), metav1.NamespaceDefault)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}}
	for _, object := range r.Manifest(kinds.Namespace) {
		if object.GetName() == name {
			maps.Copy(namespace.Labels, object.GetLabels())
			namespace.UID, namespace.Annotations = "in-manifest", object.GetAnnotations()
		}
	}
	return namespace
}

// matches reports whether a request may match. doubt says why only a cluster can tell.
func (r Request) matches(match *admissionv1.MatchResources, attributes admission.Attributes, namespace *corev1.Namespace,
) (matches bool, doubt string) {
	if match == nil {
		return true, ""
	}
	fits := func(list []admissionv1.NamedRuleWithOperations, anyVersion bool) bool {
		return slices.ContainsFunc(list, func(rule admissionv1.NamedRuleWithOperations) bool {
			if anyVersion {
				rule.APIVersions = []string{"*"}
			}
			return (&rules.Matcher{Rule: rule.RuleWithOperations, Attr: attributes}).Matches() &&
				(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, attributes.GetName()))
		})
	}
	converts := *match.MatchPolicy == admissionv1.Equivalent
	switch {
	case fits(match.ExcludeResourceRules, converts), len(match.ResourceRules) > 0 && !fits(match.ResourceRules, converts),
		!selects(match.ObjectSelector, r.Object.GetLabels()):
		return false, ""
	case len(match.ResourceRules) > 0 && !fits(match.ResourceRules, false):
		doubt = "it is written for another API version, to which only a cluster can convert"
	}
	if namespace == nil {
		return r.Object.GroupKind() != kinds.Namespace || selects(match.NamespaceSelector, r.Object.GetLabels()), doubt
	}
	keys := slices.Collect(maps.Keys(match.NamespaceSelector.MatchLabels))
	for _, requirement := range match.NamespaceSelector.MatchExpressions {
		keys = append(keys, requirement.Key)
	}
	if namespace.UID == "" && slices.ContainsFunc(keys, func(key string) bool { return key != corev1.LabelMetadataName }) {
		return true, fmt.Sprintf("it selects by the labels of the namespace %s, which is not in the manifest", namespace.Name)
	}
	return selects(match.NamespaceSelector, namespace.Labels), doubt
}

func selects(selector *metav1.LabelSelector, set labels.Set) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err != nil || parsed.Matches(set)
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
		if object.GroupKind() == kind && inPlace && (object.GetName() == ref.Name || ref.Name == "" && selects(ref.Selector, object.GetLabels())) {
			params = append(params, &object.Unstructured)
		}
	}
	if len(params) == 0 {
		return nil, fmt.Sprintf("its parameter, a %s, is neither beside it nor in the manifest", kind.Kind)
	}
	return params, ""
}
