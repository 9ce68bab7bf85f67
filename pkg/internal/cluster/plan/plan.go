// Package plan works out the changes that take a cluster from its stored and live states to the desired one.
// It only reads, and knows objects by the fields of the contract alone.
package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Request holds the stored and the desired state, and the rules by which they meet the live one.
type Request struct {
	// Stored is the manifest that lcm last applied in full. Attempted is what the manifests of all unfinished
	// runs since have in common.
	Stored, Attempted, Desired []*manifest.Object
	// Inferred says that Stored is a rendering of the stored inputs, and may not be what was applied.
	Inferred bool
	// Inventory lists the live objects that lcm applied.
	Inventory []Entry
	// Partial marks objects whose manifest is not lcm's. They get only what differs from Stored to Desired.
	Partial map[manifest.Key]bool
	// Adopt counts the fields of the tool that made the cluster as lcm's.
	Adopt bool

	// Exact refuses drift, and deletes what left the manifest. Otherwise both stay, with a warning.
	Exact bool
	// Force allows overwriting what someone else set, and Overwrite changing what other clusters use.
	Force, Overwrite bool
	// Version says that the user named the Kubernetes version, which then wins over a hand edit.
	Version bool
	// Restated, if not nil, reports whether a field comes from a stored value that the user gave again.
	Restated func(key manifest.Key, path fieldpath.Path) bool
	Counts   Counts
}

// Live reads the server's state.
type Live struct {
	// ControlPlane may be nil. Workers are all the cluster's MachineDeployments and MachinePools.
	ControlPlane *manifest.Object
	Workers      []*manifest.Object
	// Get returns an object with its managed fields, or nil.
	Get func(gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error)
	// Fields returns an object's fields, as its schema divides them.
	Fields func(*manifest.Object) (*fieldpath.Set, error)
	// Preview returns what the server would make of applying an object, or nil if it refuses.
	Preview func(*manifest.Object) *manifest.Object
	// Users names the other clusters that use an object.
	Users func(manifest.Key) ([]string, error)
}

// An Entry is a live object that lcm applied. Its name differs from the manifest's if it is a successor.
type Entry struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Superseded marks a template or class that goes once no machine needs it.
	Superseded bool `json:"superseded,omitempty"`
}

// A Plan is all that a change will do.
type Plan struct {
	// Steps are in the order in which to take them.
	Steps    []Step
	Rollouts []Rollout
	// Drift lists the fields that someone else changed, where they differ from the desired state.
	Drift []Drift
	// Superseded lists the templates and classes that this plan leaves unused.
	Superseded []Entry
	// Inventory also holds what is yet to be deleted.
	Inventory []Entry
	Warnings  []string
	// Conflicts keep the plan from running unless a flag allows them, and Refusals in any case.
	Conflicts, Refusals []string
}

// An Action is what a step does to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	// Rotate puts a successor in the place of a template or a class.
	Rotate Action = "rotate"
	// Adopt only makes lcm an owner of the fields.
	Adopt  Action = "adopt"
	Delete Action = "delete"
)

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
	Action Action
	Stage  Stage
	// Object is the object as it will be, or as it was before its deletion.
	Object *manifest.Object
	// Live is what the step starts from: nil for a new object, and the predecessor of a successor.
	Live    *manifest.Object
	Changes []Change

	// Inherited, if not nil, is applied first, under another manager: a successor with the fields that others set.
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
func Make(request Request, live Live) (*Plan, error) {
	p := newPlanner(request, live)
	for _, desired := range p.Desired {
		if !p.templates[desired.Key()] {
			p.place(p.statesOf(desired))
		}
	}
	p.prune()
	p.findRollouts()
	slices.SortStableFunc(p.plan.Steps, func(a, b Step) int { return int(a.Stage - b.Stage) })
	if p.err != nil {
		return nil, p.err
	}
	return &p.plan, nil
}

// Empty reports whether the plan changes nothing.
func (p *Plan) Empty() bool { return len(p.Steps)+len(p.Superseded) == 0 }

// Write makes the step's changes in a copy of its live object.
func (s Step) Write(object *manifest.Object) { applyChanges(object, s.Changes, s.Object) }

// EntryOf returns the entry of an object.
func EntryOf(object *manifest.Object) Entry {
	return Entry{APIVersion: object.GetAPIVersion(), Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Key returns what identifies the entry's object.
func (e Entry) Key() manifest.Key {
	return manifest.Key{GroupKind: schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).GroupKind(), Namespace: e.Namespace, Name: e.Name}
}
