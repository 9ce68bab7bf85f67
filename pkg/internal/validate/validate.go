// Package validate finds, offline, what an API server and Cluster API's webhooks would refuse.
package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Validator keeps what it compiles for a schema, so it should serve all manifests of an
// operation. It is safe for concurrent use.
type Validator struct {
	schemas  syncx.Memo[*kinds.Version, *compiled]
	payloads yamldoc.Reuser
}

// A check is the validation of one object.
type check struct {
	object *manifest.Object
	// stored is a copy of the object as the server would store it: pruned and defaulted.
	stored   *manifest.Object
	findings []Finding
	keys     keyIndex
	// unchecked names the providers whose CRDs might have defined the kind, had they been at hand.
	unchecked []string
}

// Manifest returns all findings on a manifest, in the order of its objects.
func (v *Validator) Manifest(ctx context.Context, objects []*manifest.Object, crds kinds.Searcher) ([]Finding, error) {
	checks, err := syncx.Map(syncx.Cores(), objects, func(object *manifest.Object) (*check, error) {
		c := &check{object: object, stored: manifest.New(runtime.DeepCopyJSON(object.Object))}
		if kinds.IsBuiltin(object.GroupKind().Group) {
			c.builtin()
			return c, nil
		}
		if err := c.custom(ctx, v, crds); err != nil {
			return nil, err
		}
		c.webhooks(ctx)
		return c, nil
	})
	if err != nil {
		return nil, err
	}
	index := newIndex(checks, &v.payloads)
	var findings []Finding
	var uncheckedKinds, unavailable []string
	for _, c := range checks {
		c.topology(ctx, index)
		c.references(index)
		findings = append(findings, c.findings...)
		if len(c.unchecked) > 0 {
			uncheckedKinds, unavailable = append(uncheckedKinds, c.object.GetKind()), append(unavailable, c.unchecked...)
		}
	}
	if len(unavailable) > 0 {
		slices.Sort(uncheckedKinds)
		slices.Sort(unavailable)
		unavailable = slices.Compact(unavailable)
		findings = append(findings, Finding{Level: Warning, Rule: RuleUnchecked, Message: fmt.Sprintf(
			"the fields of %s were not checked, because their CRDs are not at hand; get them with `lcm provider pull %s`",
			message.List(slices.Compact(uncheckedKinds)), strings.Join(unavailable[:min(len(unavailable), 12)], " "))})
	}
	return findings, nil
}
