package management

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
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
	plan := &Plan{}
	if plan.shared, err = c.compareAll(ctx, shared, all); err != nil {
		return nil, err
	}
	present, err := c.owned(ctx, all)
	if err != nil {
		return nil, err
	}
	steps := plan.shared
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
	if change.Steps, err = c.compareAll(ctx, provider.Ordered(), all); err != nil {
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
		if live.GroupKind() != kinds.Namespace && !slices.ContainsFunc(all, func(object *manifest.Object) bool {
			return object.Key() == live.Key()
		}) {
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

func (c *Cluster) compareAll(ctx context.Context, objects, all []*manifest.Object) ([]Step, error) {
	return syncx.Map(kube.Requests, objects, func(object *manifest.Object) (Step, error) { return c.compare(ctx, object, all) })
}

var immutable = regexp.MustCompile(`immutable|cannot change roleRef|may not change once set`)

// compare asks the server, by a dry run, what applying an object would do.
func (c *Cluster) compare(ctx context.Context, object *manifest.Object, all []*manifest.Object) (step Step, err error) {
	step = Step{Verb: Create, Object: forApply(object)}
	if !c.Serves(object.GroupVersionKind()) {
		if !slices.ContainsFunc(all, func(crd *manifest.Object) bool {
			return crd.GroupKind() == kinds.CRD && kinds.DefinedBy(crd) == object.GroupKind()
		}) {
			err = fmt.Errorf("%s: the cluster does not have %s, and no selected provider defines it", object, object.GetAPIVersion())
		}
		return step, err
	}
	// Any other failure would pass an existing object off as a new one, and so hide its drift.
	step.live, err = c.Live(ctx, object)
	if err != nil && !kube.WebhookDown(err) {
		return step, err
	}
	if step.live != nil {
		step.Verb = Update
		if step.live.GetDeletionTimestamp() != nil {
			return step, fmt.Errorf("%s is being deleted; run again when it is gone", object)
		}
	}
	result, err := c.Apply(ctx, step.Object, kube.DryRun)
	if apierrors.IsNotFound(err) && object.GetNamespace() != "" {
		// Its namespace comes with this plan. The server can still judge its content in another.
		probe := manifest.New(step.Object.DeepCopy().Object)
		probe.SetNamespace("default")
		_, err = c.Apply(ctx, probe, kube.DryRun)
		if apierrors.IsForbidden(err) {
			err = nil
		}
	}
	switch {
	case err == nil && step.live != nil && kube.Same(step.live, result):
		step.Verb = Keep
	case apierrors.IsInvalid(err) && step.live != nil && immutable.MatchString(err.Error()) && kinds.IsBuiltin(object.GroupKind().Group) &&
		!slices.Contains([]string{kinds.CRD.Kind, "PersistentVolumeClaim", "PersistentVolume"}, object.GetKind()):
		step.Verb, err = Replace, nil
	// It needs a role or a webhook that comes with this plan, or that an interrupted one left unready.
	case apierrors.IsNotFound(err), kube.Transient(err) && ctx.Err() == nil:
		err = nil
	}
	return step, err
}

// forApply drops the fields of a release that only hold the place of what a controller fills in.
// Applying them would undo that controller's work each time.
func forApply(original *manifest.Object) *manifest.Object {
	object := manifest.New(original.DeepCopy().Object)
	delete(object.Object, "status")
	unstructured.RemoveNestedField(object.Object, "metadata", "creationTimestamp")
	if object.Object["aggregationRule"] != nil {
		delete(object.Object, "rules")
	}
	if annotations := object.GetAnnotations(); annotations[kinds.InjectCA] != "" || annotations[kinds.InjectCA+"-secret"] != "" {
		unstructured.RemoveNestedField(object.Object, "spec", "conversion", "webhook", "clientConfig", "caBundle")
		for _, webhook := range object.Maps("webhooks") {
			unstructured.RemoveNestedField(webhook, "clientConfig", "caBundle")
		}
	}
	return object
}
