package builtin

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/util/webhook"
)

func (e *errorList) rights(rules []rbacv1.PolicyRule, isNamespaced bool) {
	for i, rule := range rules {
		path := field.NewPath("rules").Index(i)
		e.require(len(rule.Verbs) > 0, path.Child("verbs"))
		if len(rule.NonResourceURLs) == 0 {
			e.require(len(rule.APIGroups) > 0, path.Child("apiGroups"))
			e.require(len(rule.Resources) > 0, path.Child("resources"))
		} else if isNamespaced || len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0 {
			e.add(field.Forbidden(path.Child("nonResourceURLs"), "only a ClusterRole's rule without resources may have them"))
		}
	}
}

func (e *errorList) binding(role rbacv1.RoleRef, subjects []rbacv1.Subject, isNamespaced bool) {
	path := field.NewPath("roleRef")
	oneOf(e, path.Child("apiGroup"), &role.APIGroup, rbacv1.GroupName)
	e.name(path.Child("name"), role.Name, content.IsPathSegmentName, nil)
	if e.require(role.Kind != "", path.Child("kind")) && (!isNamespaced || role.Kind != "Role") {
		oneOf(e, path.Child("kind"), &role.Kind, "ClusterRole")
	}
	for i, subject := range subjects {
		path := field.NewPath("subjects").Index(i)
		e.require(subject.Kind != "", path.Child("kind"))
		oneOf(e, path.Child("kind"), &subject.Kind, rbacv1.ServiceAccountKind, rbacv1.UserKind, rbacv1.GroupKind)
		if subject.Kind != rbacv1.ServiceAccountKind {
			e.require(subject.Name != "", path.Child("name"))
			oneOf(e, path.Child("apiGroup"), &subject.APIGroup, rbacv1.GroupName)
			continue
		}
		e.name(path.Child("name"), subject.Name, validation.IsDNS1123Subdomain, nil)
		oneOf(e, path.Child("apiGroup"), &subject.APIGroup, "")
		e.require(isNamespaced || subject.Namespace != "", path.Child("namespace"))
	}
}

func (e *errorList) mutatingWebhooks(hooks []admissionv1.MutatingWebhook) {
	var common []admissionv1.ValidatingWebhook
	for i, hook := range hooks {
		oneOf(e, field.NewPath("webhooks").Index(i).Child("reinvocationPolicy"), hook.ReinvocationPolicy, "Never", "IfNeeded")
		common = append(common, admissionv1.ValidatingWebhook{
			Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy,
			MatchPolicy:       hook.MatchPolicy,
			NamespaceSelector: hook.NamespaceSelector, ObjectSelector: hook.ObjectSelector, SideEffects: hook.SideEffects,
			TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		})
	}
	e.webhooks(common)
}

func (e *errorList) webhooks(hooks []admissionv1.ValidatingWebhook) {
	names := map[string]bool{}
	for i, hook := range hooks {
		path := field.NewPath("webhooks").Index(i)
		e.add(validation.IsFullyQualifiedName(path.Child("name"), hook.Name)...)
		if names[hook.Name] {
			e.add(field.Duplicate(path.Child("name"), hook.Name))
		}
		names[hook.Name] = true
		for j, rule := range hook.Rules {
			e.add(CheckRule(rule, path.Child("rules").Index(j))...)
		}
		oneOf(e, path.Child("failurePolicy"), hook.FailurePolicy, "Fail", "Ignore")
		oneOf(e, path.Child("matchPolicy"), hook.MatchPolicy, "Equivalent", "Exact")
		e.require(hook.SideEffects != nil, path.Child("sideEffects"))
		oneOf(e, path.Child("sideEffects"), hook.SideEffects, "None", "NoneOnDryRun")
		if hook.TimeoutSeconds != nil {
			invalid(e, path.Child("timeoutSeconds"), *hook.TimeoutSeconds, validation.IsInRange(int(*hook.TimeoutSeconds), 1, 30)...)
		}
		e.selector(hook.NamespaceSelector, path.Child("namespaceSelector"))
		e.selector(hook.ObjectSelector, path.Child("objectSelector"))
		versions := map[string]bool{}
		for j, version := range hook.AdmissionReviewVersions {
			e.name(path.Child("admissionReviewVersions").Index(j), version, validation.IsDNS1035Label, versions)
		}
		if !versions["v1"] && !versions["v1beta1"] {
			e.add(field.Required(path.Child("admissionReviewVersions"), "must include v1 or v1beta1"))
		}
		e.client(hook.ClientConfig, path.Child("clientConfig"))
	}
}

func (e *errorList) client(client admissionv1.WebhookClientConfig, path *field.Path) {
	switch service := client.Service; {
	case (client.URL == nil) == (service == nil):
		e.add(field.Required(path, "exactly one of url or service is required"))
	case service == nil:
		e.add(webhook.ValidateWebhookURL(path.Child("url"), *client.URL, true)...)
	default:
		port := cmp.Or(service.Port, new(int32(443)))
		e.add(webhook.ValidateWebhookService(path.Child("service"), service.Namespace, service.Name, service.Path, *port)...)
	}
}

// CheckRule checks a rule of a webhook or a policy.
func CheckRule(rule admissionv1.RuleWithOperations, path *field.Path) field.ErrorList {
	var e errorList
	var operations []string
	for i, operation := range rule.Operations {
		operations = append(operations, string(operation))
		oneOf(&e, path.Child("operations").Index(i), &operation, "*", "CONNECT", "CREATE", "DELETE", "UPDATE")
	}
	oneOf(&e, path.Child("scope"), rule.Scope, "*", "Cluster", "Namespaced")
	for i, list := range [][]string{operations, rule.APIGroups, rule.APIVersions, rule.Resources} {
		name := []string{"operations", "apiGroups", "apiVersions", "resources"}[i]
		e.require(len(list) > 0 && (name == "apiGroups" || !slices.Contains(list, "")), path.Child(name))
		// A subresource is not among the resources that * stands for.
		isCovered := func(item string) bool { return item != "*" && !strings.Contains(item, "/") }
		if slices.Contains(list, "*") && slices.ContainsFunc(list, isCovered) {
			e.add(field.Forbidden(path.Child(name), "with *, it may not name others"))
		}
	}
	return field.ErrorList(e)
}
