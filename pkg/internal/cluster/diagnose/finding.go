// Package diagnose says why a cluster is stuck, by the fields of the contract alone. Gather reads the facts, and Judge
// follows their conditions, events and owners down to the first cause without any I/O.
package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Cause is a kind of trouble. Scripts depend on these names.
type Cause string

// The causes.
const (
	Paused               Cause = "paused"
	ControllerNotRunning Cause = "controller-not-running"
	MissingReference     Cause = "missing-reference"
	TopologyFailed       Cause = "topology-failed"
	ProviderError        Cause = "provider-error"
	BootstrapFailed      Cause = "bootstrap-failed"
	Unreachable          Cause = "api-server-unreachable"
	NotProvisioned       Cause = "not-provisioned"
	AddonFailed          Cause = "addon-failed"
	NodeNotJoined        Cause = "node-not-joined"
	NoCNI                Cause = "no-cni"
	NodeUnhealthy        Cause = "node-unhealthy"
	ControlPlaneBlocked  Cause = "control-plane-blocked"
	DrainBlocked         Cause = "drain-blocked"
	DeletionHeld         Cause = "deletion-held"
	RolloutStalled       Cause = "rollout-stalled"
	UnfinishedChange     Cause = "unfinished-change"
)

// causes has each cause before those that it can bring about.
var causes = []Cause{
	Paused, ControllerNotRunning, MissingReference, TopologyFailed, ProviderError, BootstrapFailed, Unreachable, NotProvisioned,
	AddonFailed, NodeNotJoined, NoCNI, NodeUnhealthy, ControlPlaneBlocked, DrainBlocked, DeletionHeld, RolloutStalled, UnfinishedChange,
}

// A Finding is one cause on one object.
type Finding struct {
	Cause  Cause
	Object *manifest.Object
	// Others are the objects of the same kind with the same evidence.
	Others []*manifest.Object
	// Evidence is one line without secrets. It holds no duration, so it stays the same while nothing changes.
	Evidence string
	Next     message.Hint
	// Since is when the trouble began, or zero if that is not known.
	Since time.Time
	// grace is how long the same can be seen on a sound cluster.
	grace time.Duration
}

// IsOf reports whether the finding is on an object, or on the infrastructure or the bootstrap config of one that is a machine.
func (f Finding) IsOf(object *manifest.Object) bool {
	keys := []manifest.Key{object.Key()}
	if object.GroupKind() == kinds.Machine {
		keys = append(keys, contractReferences(object)...)
	}
	isNamed := func(found *manifest.Object) bool { return slices.Contains(keys, found.Key()) }
	return f.Cause != UnfinishedChange && (isNamed(f.Object) || slices.ContainsFunc(f.Others, isNamed))
}

// A Diagnosis has the root cause first.
type Diagnosis struct {
	Findings []Finding
	// InProgress holds what will be a finding if it lasts.
	InProgress []Finding
	// Skipped says what could not be read.
	Skipped []string
}

// Explain returns the error of a wait with the first cause and its next step. The wait has lasted as long as the user
// allows, so what is still in progress counts too. An unfinished change is mostly the very one that waits.
func (d Diagnosis) Explain(err error) error {
	isCause := func(finding Finding) bool { return finding.Cause != UnfinishedChange }
	if i := slices.IndexFunc(d.Findings, isCause); i >= 0 {
		first := d.Findings[i]
		return message.WithHint(fmt.Errorf("%w\nCause (%s): %s: %s", err, first.Cause, first.Object, first.Evidence), first.Next)
	}
	if i := slices.IndexFunc(d.InProgress, isCause); i >= 0 {
		first := d.InProgress[i]
		return message.WithHint(fmt.Errorf("%w\nStill in progress: %s: %s", err, first.Object, first.Evidence),
			message.Hint{CommandLine: "if that lasts, " + first.Next.CommandLine, API: "if that lasts, " + first.Next.API})
	}
	return err
}

// ranked sorts findings by their causes, and joins those that say the same of several objects.
func ranked(findings []Finding) (joined []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(causes, a.Cause), slices.Index(causes, b.Cause))
	})
	for _, finding := range findings {
		i := slices.IndexFunc(joined, func(earlier Finding) bool {
			return earlier.Cause == finding.Cause && earlier.Evidence == finding.Evidence &&
				earlier.Object.GetKind() == finding.Object.GetKind()
		})
		switch {
		case i < 0:
			joined = append(joined, finding)
		case joined[i].Object != finding.Object && !slices.Contains(joined[i].Others, finding.Object):
			joined[i].Others = append(joined[i].Others, finding.Object)
		}
	}
	return joined
}
