// Package policy evaluates ValidatingAdmissionPolicies offline, with the API server's own code.
package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	kjson "sigs.k8s.io/json"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const (
	policyKind  = "ValidatingAdmissionPolicy"
	bindingKind = policyKind + "Binding"
)

// A Policy is a ValidatingAdmissionPolicy with its bindings. It is safe for concurrent use.
type Policy struct {
	// Bundle names the bundle that ships it.
	Bundle     string
	definition *admissionv1.ValidatingAdmissionPolicy
	bindings   []*admissionv1.ValidatingAdmissionPolicyBinding
	// params holds the other objects beside it, which a binding may name.
	params []*manifest.Object
	// validator compiles the policy when an object first matches it.
	validator func() (validating.Validator, error)
}

// Name returns the policy's name.
func (p *Policy) Name() string { return p.definition.Name }

// Read returns the policies in the YAML and JSON files of a bundle's folder. A file that holds no Kubernetes objects, such
// as a cloud's own policy, is left alone unless it names the kind.
func Read(bundle string, files fileset.Set, dir string) ([]*Policy, error) {
	var objects []*manifest.Object
	for _, name := range files.Under(dir) {
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))) {
			continue
		}
		text, err := files.Text(name)
		if err != nil {
			return nil, err
		}
		found, err := manifest.Parse(name, text, nil)
		if err != nil && bytes.Contains(text, []byte(policyKind)) {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return assemble(bundle, objects)
}

// assemble gives each policy its bindings and parameters. One without a binding denies.
func assemble(bundle string, objects []*manifest.Object) ([]*Policy, error) {
	var policies []*Policy
	var params []*manifest.Object
	var bindings []*admissionv1.ValidatingAdmissionPolicyBinding
	var names []string
	for _, object := range objects {
		switch object.GetKind() {
		case policyKind:
			p, err := newPolicy(bundle, object)
			if err != nil {
				return nil, err
			}
			policies, names = append(policies, p), append(names, object.GetName())
		case bindingKind:
			binding := new(admissionv1.ValidatingAdmissionPolicyBinding)
			if err := decode(object, binding); err != nil {
				return nil, err
			}
			bindings = append(bindings, binding)
		default:
			params = append(params, object)
		}
	}
	for _, binding := range bindings {
		index := slices.Index(names, binding.Spec.PolicyName)
		if index < 0 {
			return nil, fmt.Errorf("%s/%s names the policy %q, which the bundle lacks%s",
				bindingKind, binding.Name, binding.Spec.PolicyName, message.DidYouMean(binding.Spec.PolicyName, names))
		}
		if err := errors.Join(checkActions(binding), checkMatch("spec.matchResources", binding.Spec.MatchResources)); err != nil {
			return nil, fmt.Errorf("%s/%s: %w", bindingKind, binding.Name, err)
		}
		setDefaults(binding.Spec.MatchResources)
		policies[index].bindings = append(policies[index].bindings, binding)
	}
	for _, p := range policies {
		p.params = params
		setDefaults(p.definition.Spec.MatchConstraints)
		if len(p.bindings) == 0 {
			p.bindings = []*admissionv1.ValidatingAdmissionPolicyBinding{{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
				ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
			}}}
		}
	}
	return policies, nil
}

func newPolicy(bundle string, object *manifest.Object) (*Policy, error) {
	definition := new(admissionv1.ValidatingAdmissionPolicy)
	if err := decode(object, definition); err != nil {
		return nil, err
	}
	if err := checkSpec(definition.Spec); err != nil {
		return nil, fmt.Errorf("%s: %s: %w", object.File, object, err)
	}
	validator := sync.OnceValues(func() (validating.Validator, error) { return compile(definition) })
	return &Policy{Bundle: bundle, definition: definition, validator: validator}, nil
}

// decode refuses an unknown field, since a misspelt one would turn a rule off.
func decode[T any](object *manifest.Object, target *T) error {
	data, err := json.Marshal(object.Object)
	var unknown []error
	if err == nil {
		unknown, err = kjson.UnmarshalStrict(data, target, kjson.DisallowUnknownFields)
	}
	if len(unknown) > 0 {
		err = unknown[0]
	}
	if err != nil {
		return fmt.Errorf("%s: %s: %w", object.File, object, err)
	}
	return nil
}

// setDefaults fills in what the API server would.
func setDefaults(match *admissionv1.MatchResources) {
	if match != nil {
		match.NamespaceSelector = cmp.Or(match.NamespaceSelector, &metav1.LabelSelector{})
		match.ObjectSelector = cmp.Or(match.ObjectSelector, &metav1.LabelSelector{})
		match.MatchPolicy = cmp.Or(match.MatchPolicy, new(admissionv1.Equivalent))
	}
}
