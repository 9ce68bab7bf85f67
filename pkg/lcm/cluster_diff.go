package lcm

import (
	"encoding/json"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A ClusterDiff is the plan of a change to one cluster. It holds no secret.
type ClusterDiff struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Context and Server name the management cluster. They are empty in a comparison that contacts none.
	Context string `json:"context,omitempty"`
	Server  string `json:"server,omitempty"`
	// Bundles lists those that differ from the ones that the cluster was last given.
	Bundles []BundleDiff `json:"bundles"`
	// Objects are in the order in which they change.
	Objects []ObjectDiff `json:"objects"`
	// Addons are the objects that the bundles' add-ons put into the cluster itself, or that are deleted from it.
	Addons   []ObjectDiff  `json:"addons"`
	Machines []MachineDiff `json:"machines"`
	Drift    []Drift       `json:"drift"`
	// Kept lists the objects that would be deleted, were it not for a reason.
	Kept []KeptObject `json:"kept"`
	// Conflicts say why the change needs ForceConflicts, Overwrite or AllowDowngrade.
	Conflicts []string `json:"conflicts"`
}

// A KeptObject is one that stays.
type KeptObject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Reason    string `json:"reason"`
}

// Empty reports whether the cluster is as the inputs give it.
func (d *ClusterDiff) Empty() bool {
	return len(d.Objects)+len(d.Addons)+len(d.Drift)+len(d.Conflicts) == 0
}

// A BundleDiff is a bundle that comes, goes or changes.
type BundleDiff struct {
	Name       string `json:"name"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	FromDigest string `json:"fromDigest,omitempty"`
	ToDigest   string `json:"toDigest,omitempty"`
}

// An ObjectDiff is what a change does to one object.
type ObjectDiff struct {
	// Action is create, update, rotate, adopt or delete. Rotating makes a successor of a template or a class.
	Action    string `json:"action"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Addon names the add-on of an object in the cluster itself.
	Addon string `json:"addon,omitempty"`
	// Predecessor names the object that a successor replaces, and from which Fields lead.
	Predecessor string `json:"predecessor,omitempty"`
	// AfterRollout marks a template or class that is deleted only once no machine needs it.
	AfterRollout bool        `json:"afterRollout,omitempty"`
	Fields       []FieldDiff `json:"fields,omitempty"`
}

// A FieldDiff is the change of one field. From or To is nil where the field is absent.
type FieldDiff struct {
	Path string          `json:"path"`
	From json.RawMessage `json:"from,omitempty"`
	To   json.RawMessage `json:"to,omitempty"`
}

// A MachineDiff is what a change does to the machines of a control plane or a group of workers.
type MachineDiff struct {
	// Action is replace or delete. It is may-replace where a class's external patches, or the provider of a pool, decide;
	// on-delete where machines become outdated and stay until someone deletes them; and managed where a service upgrades
	// a control plane that has no machines. Count is 0 if it is not known.
	Action string `json:"action"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Count  int    `json:"count"`
}

// Drift is a field that someone else changed. It leads from the live value to the one that the inputs give.
type Drift struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	FieldDiff
	// Manager names who set it, if the server knows.
	Manager string `json:"manager,omitempty"`
	// Kept says that the change leaves it as it is.
	Kept bool `json:"kept"`
}

// newDiff returns a diff of machines alone, with empty lists where JSON would have null.
func newDiff(namespace, name string, machines []contract.MachineChange) *ClusterDiff {
	return &ClusterDiff{
		Name: name, Namespace: namespace,
		Bundles: []BundleDiff{}, Objects: []ObjectDiff{}, Addons: []ObjectDiff{},
		Drift: []Drift{}, Kept: []KeptObject{}, Conflicts: []string{},
		Machines: convertAll(machines, func(change contract.MachineChange) MachineDiff {
			return MachineDiff{Action: change.Effect.String(), Kind: change.Group.Kind, Name: change.Group.Name, Count: change.Count}
		}),
	}
}

func objectDiff(action diff.Action, key manifest.Key, fields ...diff.Field) ObjectDiff {
	return ObjectDiff{
		Action: string(action), Kind: key.Kind, Namespace: key.Namespace, Name: key.Name,
		Fields: convertAll(fields, func(field diff.Field) FieldDiff { return FieldDiff(field) }),
	}
}

func publicObject(change diff.Object) ObjectDiff {
	object := objectDiff(change.Action, change.Key, change.Fields...)
	object.Addon = change.Addon
	return object
}

func publicDiff(change *apply.Change) *ClusterDiff {
	public := newDiff(change.Namespace, change.Name, change.Impact.Machines)
	public.Context, public.Server, public.Kept = change.Client.Context(), change.Client.Server(), publicKept(change.Kept)
	for _, step := range change.Steps {
		object := objectDiff(step.Action, step.Object.Key(), change.Fields(step)...)
		if step.Action == diff.Rotate {
			object.Predecessor = step.Live.GetName()
		}
		public.Objects = append(public.Objects, object)
	}
	for _, entry := range change.Superseded {
		object := objectDiff(diff.Delete, entry.Key())
		object.AfterRollout = true
		public.Objects = append(public.Objects, object)
	}
	public.Addons = convertAll(change.AddonChanges(), publicObject)
	public.Conflicts = convertAll(change.Conflicts, func(err error) string {
		return change.Client.Notify.Redact(message.ForCommandLine(err))
	})
	public.Bundles = convertAll(change.Bundles(), func(b apply.BundleChange) BundleDiff {
		return BundleDiff{Name: b.Name, From: b.From.Version, To: b.To.Version, FromDigest: b.From.Digest, ToDigest: b.To.Digest}
	})
	public.Drift = convertAll(change.Drift, func(drift plan.Drift) Drift {
		return Drift{
			Kind: drift.Object.GetKind(), Name: drift.Object.GetName(), Manager: drift.Manager, Kept: drift.Kept,
			FieldDiff: FieldDiff(change.Field(drift.Object, drift.Change)),
		}
	})
	return public
}

func publicKept(verdicts []usage.Verdict) []KeptObject {
	kept := []KeptObject{}
	for _, verdict := range verdicts {
		if object := verdict.Object; verdict.Reason != "" {
			kept = append(kept, KeptObject{
				Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Reason: verdict.Reason,
			})
		}
	}
	return kept
}
