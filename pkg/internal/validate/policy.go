package validate

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

var policyLevels = map[policy.Action]string{policy.Deny: Error, policy.Warn: Warning, policy.Audit: Note, policy.Unchecked: Note}

// Violations returns what some policies say of the creation of some objects.
func (v *Validator) Violations(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher, policies []*policy.Policy,
) ([]Finding, error) {
	if len(policies) == 0 {
		return nil, nil
	}
	checks := make([]*check, len(objects))
	for i, object := range objects {
		checks[i] = &check{object: object, stored: object}
		if !kinds.IsBuiltin(object.GroupKind().Group) {
			search, err := crds(object.GroupKind())
			if err != nil {
				return nil, err
			}
			checks[i].definition = search.Definition
		}
	}
	all := newIndex(checks, &v.payloads)
	for _, c := range checks {
		c.policies(ctx, policies, all)
	}
	return v.Keep(findingsOf(checks)), nil
}

// policies evaluates admission policies on the object.
func (c *check) policies(ctx context.Context, policies []*policy.Policy, x *index) {
	if IsEncrypted(c.object) {
		return
	}
	request := policy.Request{Object: c.stored, Manifest: func(kind schema.GroupKind) []*manifest.Object { return x.byKind[kind] }}
	if c.old != nil && c.old.object.GetAPIVersion() == c.object.GetAPIVersion() {
		request.Old = c.old.stored
	}
	if c.definition != nil {
		request.Resource, _, _ = strings.Cut(c.definition.Name, ".")
		request.Namespaced = c.definition.Namespaced
	} else {
		resource, _ := meta.UnsafeGuessKindToResource(c.object.GroupVersionKind())
		request.Resource = resource.Resource
		namespaced, _ := kinds.NoCRDs.Namespaced(c.object.GroupKind())
		request.Namespaced = namespaced || !kinds.IsBuiltin(resource.Group)
	}
	for _, p := range policies {
		for _, violation := range p.Evaluate(ctx, request) {
			problem := fmt.Sprintf("policy %s of %s: %s", p.Name(), p.Bundle, violation.Message)
			c.report(policyLevels[violation.Action], RulePolicy, violation.Field, problem).Fix = violation.Fix
		}
	}
}
