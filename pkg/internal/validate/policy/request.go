package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"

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
