package management

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
)

// A Verb is what happens to an object.
type Verb string

// The verbs. An object is replaced where an immutable field changes.
const (
	Keep    Verb = "keep"
	Create  Verb = "create"
	Update  Verb = "update"
	Replace Verb = "replace"
	Prune   Verb = "prune"
)

// apiVerbs lists the permissions that each verb needs.
var apiVerbs = map[Verb][]string{
	Create: {"create", "patch"}, Update: {"patch"}, Replace: {"delete", "create", "patch"}, Prune: {"delete"},
}

// A Step is one object's part in a plan.
type Step struct {
	Verb   Verb
	Object *manifest.Object
	live   *manifest.Object
}

// A Change is one provider's part in a plan.
type Change struct {
	Name, Namespace string
	// From is "" for a provider that is not installed.
	From, To string
	// Steps end with the inventory, so a provider has its new version only when all else is done.
	Steps []Step
	// Drift lists settings that another installer made, and that this change would undo.
	Drift []string
	// stopFirst holds the Deployments that must not run while the CRDs change.
	stopFirst []*manifest.Object
}

// A Plan is all that an apply will do. It has passed every check that can be made beforehand.
type Plan struct {
	Changes []Change
	// shared holds the record and the inventory's CRD, which come first.
	shared []Step
}

// Plan compares components with the cluster, and changes nothing.
func (c *Cluster) Plan(ctx context.Context, components []*component.Component, record *manifest.Object) (*Plan, error) {
	if err := c.check(ctx, components); err != nil {
		return nil, err
	}
	inventory, err := component.InventoryCRD()
	if err != nil {
		return nil, err
	}
	shared := []*manifest.Object{record}
	if !c.Serves(kube.Any(inventoryKind)) {
		shared = append(shared, inventory)
	}
	all := []*manifest.Object{inventory}
	for _, provider := range components {
		all = append(all, provider.Objects...)
	}
	steps, err := c.compareAll(ctx, shared, all)
	if err != nil {
		return nil, err
	}
	plan := &Plan{shared: steps}
	present, err := c.owned(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, provider := range components {
		change, err := c.change(ctx, provider, all, present[provider.Bundle.Name])
		if err != nil {
			return nil, provider.Bundle.Wrap(err)
		}
		plan.Changes, steps = append(plan.Changes, change), slices.Concat(steps, change.Steps)
	}
	var accesses []kube.Access
	for _, step := range steps {
		for _, verb := range apiVerbs[step.Verb] {
			accesses = append(accesses, c.AccessTo(verb, step.Object))
		}
	}
	return plan, c.Require(ctx, accesses)
}

func (c *Cluster) change(ctx context.Context, provider *component.Component, all, present []*manifest.Object) (change Change, err error) {
	change = Change{Name: provider.Bundle.Name, Namespace: provider.Namespace, To: provider.Bundle.Version}
	if installed := c.Get(change.Name); installed != nil {
		change.From = installed.Version
	}
	change.Steps, err = c.compareAll(ctx, provider.Ordered(), all)
	if err != nil {
		return change, err
	}
	for _, step := range change.Steps {
		if step.Verb != Keep && step.live != nil && !kube.Owned(step.live) {
			for _, line := range drift(step.live, step.Object, compareVersions(change.From, change.To) == 0) {
				change.Drift = append(change.Drift, c.Notify.Redact(line))
			}
		}
	}
	change.restartControllers()
	for _, live := range present {
		isWanted := slices.ContainsFunc(all, func(object *manifest.Object) bool { return object.Key() == live.Key() })
		if !isWanted && live.GroupKind() != kinds.Namespace {
			change.Steps = append(change.Steps, Step{Verb: Prune, Object: live})
		}
	}
	if entry := provider.Inventory(); entry != nil {
		step, err := c.compare(ctx, entry, all)
		change.Steps = append(change.Steps, step)
		return change, err
	}
	return change, nil
}
