// Package plan works out the changes that take a cluster from its stored and live states to the desired one.
// It only reads, and knows objects by the fields of the contract alone.
package plan

import (
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Live is the server's state.
type Live struct {
	Client *kube.Client
	Usage  *usage.Graph
	// Cluster is nil until it exists.
	Cluster *contract.Cluster
	// Expand, if not nil, returns the objects that core makes from the topologies among some objects, where that can be known.
	Expand func([]*manifest.Object) map[manifest.Key][]*manifest.Object
}

// A Plan is all that a change will do.
type Plan struct {
	// Steps are in the order in which to take them.
	Steps []Step
	// Impact is what the steps destroy.
	Impact contract.Impact
	// Drift lists the fields that someone else changed, where they differ from the desired state.
	Drift []Drift
	// Superseded lists the templates and classes that this plan leaves unused.
	Superseded []state.Entry
	// Kept lists the objects that would be deleted, were it not for a reason.
	Kept []usage.Verdict
	// Inventory also holds what is yet to be deleted.
	Inventory []state.Entry
	// Delivered lists the objects of the add-ons, with those that have left them and are still in the cluster. Leaving lists those
	// of the latter that this plan deletes.
	Delivered, Leaving []state.Delivered
	// Before and After have the Cluster, its groups and what they are made from, as manifests. They are nil without steps.
	Before, After []*manifest.Object
	Warnings      []string
	// Conflicts keep the plan from running unless an option allows them, and Refusals in any case.
	Conflicts, Refusals []error
}

// A Stage is a step's place in the order.
type Stage int

// The stages. Workers change only once the control plane has.
const (
	Support Stage = iota
	ControlPlane
	Workers
	Cleanup
)

// A Step is one object's part in a plan.
type Step struct {
	Action diff.Action
	Stage  Stage
	// Object is the object as it will be, or as it was before its deletion.
	Object *manifest.Object
	// Live is what the step starts from: nil for a new object, and the predecessor of a successor.
	Live    *manifest.Object
	Changes []Change

	// Reused, if not nil, is a successor that exists already.
	Reused *manifest.Object
	// Inherited, if not nil, is applied first, under another manager: a successor with the fields that others set, or an
	// empty object with a mark.
	Inherited *manifest.Object
	// Edit says that the changes must be written into the live object, since applying cannot make all of them.
	Edit bool
	// Body, if not nil, is then applied.
	Body *manifest.Object
}

// A Change is one field's. A nil value is an absent field.
type Change struct {
	Path     fieldpath.Path
	From, To any
}

// Drift is a field whose live value is someone else's.
type Drift struct {
	Object *manifest.Object
	// Change leads from the live value to the desired one.
	Change
	// Manager is "" where the field was removed.
	Manager string
	Kept    bool
}

// Make computes a plan.
func Make(ctx context.Context, request Request, live Live) (*Plan, error) {
	p := newPlanner(ctx, request, live)
	for _, desired := range p.Desired {
		if !p.templates[desired.Key()] {
			p.place(p.statesOf(desired))
		}
	}
	p.followLimits()
	p.prune()
	slices.SortStableFunc(p.plan.Steps, func(a, b Step) int { return int(a.Stage - b.Stage) })
	p.findImpact()
	p.followAddons()
	if p.err != nil {
		return nil, p.err
	}
	return &p.plan, nil
}

// IsEmpty reports whether the plan changes nothing.
func (p *Plan) IsEmpty() bool { return len(p.Steps)+len(p.Leaving) == 0 }

// StepFor returns the step that writes or deletes an object, or nil.
func (p *Plan) StepFor(key manifest.Key) *Step {
	if i := slices.IndexFunc(p.Steps, func(step Step) bool { return step.Object.Key() == key }); i >= 0 {
		return &p.Steps[i]
	}
	return nil
}

// Beyond says what a plan destroys or overwrites that an earlier one, which the user saw, does not. It is "" for nothing.
func (p *Plan) Beyond(shown *Plan) string {
	impact := p.Impact.Beyond(shown.Impact)
	if !impact.IsEmpty() {
		return impact.String()
	}
	for _, drift := range p.Drift {
		wasShown := slices.ContainsFunc(shown.Drift, func(other Drift) bool {
			return !other.Kept && other.Object.Key() == drift.Object.Key() && other.Path.Equals(drift.Path) && same(other.From, drift.From)
		})
		if !drift.Kept && !wasShown {
			return "overwrites " + PathText(drift.Path) + " of " + drift.Object.String()
		}
	}
	for _, step := range p.Steps {
		if earlier := shown.StepFor(step.Object.Key()); step.Action == diff.Update && earlier != nil && earlier.Action == diff.Create {
			return "changes " + step.Object.String() + ", which it was to create"
		}
	}
	return ""
}

// Write makes the step's changes in a copy of its live object.
func (s Step) Write(object *manifest.Object) { applyChanges(object, s.Changes, s.Object) }

// Touches reports whether the step changes something at or below one of some dotted paths.
func (s Step) Touches(paths ...string) bool {
	return slices.ContainsFunc(s.Changes, func(change Change) bool { return within(change.Path, paths...) })
}

// OnlyTouches reports whether the step changes nothing outside some dotted paths.
func (s Step) OnlyTouches(paths ...string) bool {
	return !slices.ContainsFunc(s.Changes, func(change Change) bool { return !within(change.Path, paths...) })
}

// UndoneIn returns a field that the step changed, and that a later form of the object has set to something else. written
// is what the server made of the step. A count that an autoscaler owns may move.
func (s Step) UndoneIn(written, now *manifest.Object) (fieldpath.Path, bool) {
	for _, change := range s.Changes {
		isFree := within(change.Path, "metadata") || within(change.Path, "spec.replicas") && contract.IsAutoscaled(now)
		if !isFree && !covers(At(now, change.Path), At(written, change.Path)) {
			return change.Path, true
		}
	}
	return nil, false
}
