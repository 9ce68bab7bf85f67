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
