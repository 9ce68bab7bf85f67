package lcm

import (
	"encoding/json"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A ClusterDiff is the plan of a change to one cluster. It holds no secret.
type ClusterDiff struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Bundles lists those that differ from the ones that the cluster was last given.
	Bundles []BundleDiff `json:"bundles"`
	// Objects are in the order in which they change.
	Objects  []ObjectDiff  `json:"objects"`
	Machines []MachineDiff `json:"machines"`
	Drift    []Drift       `json:"drift"`
	// Conflicts say why the change needs ForceConflicts or Overwrite.
	Conflicts []string `json:"conflicts"`
}

// Empty reports whether the cluster is as the inputs give it.
func (d *ClusterDiff) Empty() bool { return len(d.Objects)+len(d.Drift) == 0 }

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
	// Action is replace or delete. It is may-replace where a class's patches, or the provider of a pool, decide.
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

func publicDiff(change *apply.Change, notify *message.Notifier) *ClusterDiff {
	steps := convertAll(change.Steps, func(step plan.Step) ObjectDiff {
		object := ObjectDiff{
			Action: string(step.Action), Kind: step.Object.GetKind(), Namespace: step.Object.GetNamespace(), Name: step.Object.GetName(),
			Fields: convertAll(change.Fields(step), publicField),
		}
		if step.Action == plan.Rotate {
			object.Predecessor = step.Live.GetName()
		}
		return object
	})
	superseded := convertAll(change.Superseded, func(entry plan.Entry) ObjectDiff {
		return ObjectDiff{Action: string(plan.Delete), Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name, AfterRollout: true}
	})
	return &ClusterDiff{
		Name: change.Name, Namespace: change.Namespace, Objects: append(steps, superseded...),
		Conflicts: convertAll(change.Conflicts, notify.Redact),
		Bundles: convertAll(change.Bundles(), func(b apply.BundleChange) BundleDiff {
			return BundleDiff{Name: b.Name, From: b.From.Version, To: b.To.Version, FromDigest: b.From.Digest, ToDigest: b.To.Digest}
		}),
		Machines: convertAll(change.Rollouts, func(rollout plan.Rollout) MachineDiff {
			group := rollout.Group
			return MachineDiff{Action: rollout.Effect.String(), Kind: group.GetKind(), Name: group.GetName(), Count: rollout.Machines}
		}),
		Drift: convertAll(change.Drift, func(drift plan.Drift) Drift {
			return Drift{
				Kind: drift.Object.GetKind(), Name: drift.Object.GetName(), Manager: drift.Manager, Kept: drift.Kept,
				FieldDiff: publicField(change.Field(drift.Object, drift.Change)),
			}
		}),
	}
}

func publicField(field apply.Field) FieldDiff { return FieldDiff(field) }
