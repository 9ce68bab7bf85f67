package management

import (
	"context"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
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
	// live is the server's copy from which the step was planned, or nil.
	live *manifest.Object
	// preview is what the server would make of the object, or nil if it could not say.
	preview *manifest.Object
	// isTakeover says that live is another installer's.
	isTakeover bool
	// claims says that lcm's value is already there, in a field that only others manage. The step then applies the
	// object although it keeps it, so that the next change of that value is no conflict.
	claims    bool
	drift     []Drift
	conflicts []Conflict
	// stopsFirst marks a Deployment that must not run while the CRDs change. If its manifest has no count of replicas,
	// resumeWith is the one to give back to it.
	stopsFirst bool
	resumeWith int64
}

// writes reports whether a step sends a write.
func (s Step) writes() bool { return s.Verb != Keep || s.claims && !s.isTakeover }

// A Change is one provider's part in a plan.
type Change struct {
	Name, Namespace string
	// From is "" for a provider that is not installed.
	From, To string
	// Steps end with the inventory, so a provider has its new version only when all else is done.
	Steps []Step
	// Restarts follow the steps.
	Restarts []Restart

	comparison comparison
	// goesBack says that one of the provider's bundles becomes older, or leaves.
	goesBack bool
}

// A Plan is all that an apply will do. It has passed every check that can be made beforehand.
type Plan struct {
	Changes []Change
	// record is what the cluster is to keep, and recordWrite stores it.
	record      *state.Record
	recordWrite kube.Write
	// shared holds the inventory's CRD, which comes before the providers.
	shared Change
}

// plan compares a request with the cluster, and changes nothing.
func (c *Cluster) plan(ctx context.Context, request Request) (*Plan, error) {
	request.Providers = slices.DeleteFunc(slices.Clone(request.Providers), func(provider *resolve.Provider) bool {
		return provider.Type() == label.CertManager && c.useOwnCertManager(ctx, provider.Version)
	})
	record, secret, err := c.loadRecord(ctx)
	if err != nil {
		return nil, err
	}
	inherit(record, request.Inherited, resolve.Names(request.Providers))
	earlier := maps.Clone(record.Providers)
	goingBack, err := c.checkDowngrades(request, earlier)
	if err != nil {
		return nil, err
	}
	components, err := c.render(ctx, request, record)
	if err != nil {
		return nil, err
	}
	if err := c.check(ctx, components, goingBack); err != nil {
		return nil, err
	}
	plan := &Plan{record: record, recordWrite: recordWrite(record, secret)}
	present, err := c.planChanges(ctx, plan, components, earlier)
	if err != nil {
		return nil, err
	}
	c.spareShared(ctx, request, plan)
	for i := range plan.Changes {
		change := &plan.Changes[i]
		_, change.goesBack = goingBack[change.Name]
		change.restartReaders(present)
		c.warnOfHeldPods(change.Restarts)
	}
	c.warnOfOutdated(request)
	return plan, c.checkPermitted(ctx, plan)
}

// planChanges fills in a plan's steps, and returns the live objects of all installed providers.
func (c *Cluster) planChanges(
	ctx context.Context, plan *Plan, components []*component.Component, earlier map[string]state.Provider,
) (installed []*manifest.Object, _ error) {
	inventory, err := component.InventoryCRD()
	if err != nil {
		return nil, err
	}
	all := []*manifest.Object{inventory}
	for _, provider := range components {
		all = append(all, provider.Objects...)
	}
	if !c.Serves(kube.Any(inventoryKind)) {
		plan.shared.Steps, err = c.compareAll(ctx, []*manifest.Object{inventory}, plan.shared.comparison)
		if err != nil {
			return nil, err
		}
	}
	present, err := c.owned(ctx, all)
	if err != nil {
		return nil, err
	}
	for _, provider := range components {
		name := provider.Bundle.Name
		change, err := c.change(ctx, provider, comparison{all: all, recorded: earlier[name].Objects}, present[name])
		if err != nil {
			return nil, provider.Bundle.Wrap(err)
		}
		plan.Changes = append(plan.Changes, change)
	}
	for _, name := range c.Names() {
		installed = append(installed, present[name]...)
	}
	return installed, nil
}

func (c *Cluster) change(ctx context.Context, provider *component.Component, with comparison, present []*manifest.Object) (Change, error) {
	change := Change{Name: provider.Bundle.Name, Namespace: provider.Namespace, To: provider.Bundle.Version, comparison: with}
	if installed := c.Get(change.Name); installed != nil {
		change.From = installed.Version
	}
	change.comparison.sameVersion = compareVersions(change.From, change.To) == 0
	steps, err := c.compareAll(ctx, provider.Ordered(), change.comparison)
	if err != nil {
		return change, err
	}
	change.Steps = steps
	change.restartControllers()
	wanted := manifest.NewIndex(with.all)
	for _, live := range present {
		if wanted[live.Key()] == nil && live.GroupKind() != kinds.Namespace {
			change.Steps = append(change.Steps, Step{Verb: Prune, Object: live, live: live})
		}
	}
	if entry := provider.Inventory(); entry != nil {
		steps, err = c.compareAll(ctx, []*manifest.Object{entry}, change.comparison)
		change.Steps = append(change.Steps, steps...)
	}
	return change, err
}

// checkPermitted reports the permissions that a plan needs and the user lacks, and a record that the server would refuse.
func (c *Cluster) checkPermitted(ctx context.Context, plan *Plan) error {
	if record := plan.recordWrite.Body; record != nil {
		if _, err := c.Preview(ctx, record); err != nil && !kube.Transient(err) {
			return err
		}
	}
	var accesses []kube.Access
	for _, change := range append([]Change{plan.shared}, plan.Changes...) {
		for _, step := range change.Steps {
			for _, verb := range apiVerbs[step.Verb] {
				accesses = append(accesses, c.AccessTo(verb, step.Object))
			}
		}
		for _, restart := range change.Restarts {
			accesses = append(accesses, c.AccessTo("update", restart.Workload))
		}
		for _, step := range change.migrations() {
			accesses = append(accesses, c.migrationAccesses(step)...)
		}
	}
	return c.Require(ctx, accesses)
}
