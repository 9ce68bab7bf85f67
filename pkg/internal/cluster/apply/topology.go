package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Core takes a topology only forwards, so two kinds of change need writes to the groups that it has made:
//
//	the change                             core alone                         lcm
//	leaves a version that no node runs     refuses it, or waits for good      sets the groups that have it back
//	goes back to a revision's templates    makes new copies of them, and so   points the groups at the copies from which
//	                                       replaces every machine             their machines were made
//
// Core then compares those copies with the class, and replaces the machines all the same if they differ.

const (
	// skipVersionCheck makes core's webhook take any version. With lcm's name as its value, it also tells the next run that
	// this one did not get to the control plane.
	skipVersionCheck = "unsafe.topology." + kinds.CoreGroup + "/disable-update-version-check"
	// topologyManager is core's field manager. A field that it does not own would stay in a copy when the class drops it.
	topologyManager = "capi-topology"
	// settleTime is how long lcm watches groups that it has written to. Core may be at work on an older reading of a group,
	// and its patch then overwrites lcm's. No status shows that.
	settleTime = 5 * time.Second
	// maxSteerings ends the contest where core is right, since the copies differ from the class.
	maxSteerings = 4
)

func isNotFromTopology(group *manifest.Object) bool { return !contract.FollowsTopology(group) }

// allowAbandoning adds to the plan what the webhook needs in order to let a topology leave a version that no node runs.
func (c *Change) allowAbandoning() {
	step := c.StepFor(c.key())
	if c.Cluster == nil || step == nil || !step.Touches("spec.topology.version") || !c.Cluster.CanAbandonVersion() {
		return
	}
	if _, isSet := step.Object.GetAnnotations()[skipVersionCheck]; isSet {
		return
	}
	path := fieldpath.MakePathOrDie("metadata", "annotations", skipVersionCheck)
	step.Changes = slices.DeleteFunc(step.Changes, func(change plan.Change) bool { return change.Path.Equals(path) })
	step.Changes = append(step.Changes, plan.Change{Path: path, To: kube.Manager})
	for _, object := range []*manifest.Object{step.Object, step.Body} {
		if object != nil {
			object.Put(kube.Manager, "metadata", "annotations", skipVersionCheck)
		}
	}
}

func isAbandoning(cluster *manifest.Object) bool {
	return cluster != nil && cluster.GetAnnotations()[skipVersionCheck] == kube.Manager
}

// findCopies looks for a finished revision with the manifest that the change leads to, and takes its copies.
func (c *Change) findCopies() error {
	if c.copies != nil || c.Next == nil || c.Record == nil || c.Cluster == nil || !c.Cluster.HasTopology() {
		return nil
	}
	if c.Record.Pending == nil && c.Record.Applied.HasManifestOf(c.Next) {
		return nil
	}
	all, err := c.Record.Revisions()
	for _, revision := range all {
		if revision.Copies != nil && revision.HasManifestOf(c.Next) {
			c.copies = revision.Copies
		}
	}
	return err
}

// steerTopology makes those writes, once core has seen the Cluster and so will not undo them.
func (e *execution) steerTopology(ctx context.Context) error {
	abandons := isAbandoning(e.Cluster.Object) || isAbandoning(e.taken[e.key()].written)
	if !e.Cluster.HasTopology() || !abandons && len(e.copies) == 0 {
		return nil
	}
	e.reversible = false
	// A change of the class alone does not show in the Cluster's status.
	e.awaitClass(ctx, e.Cluster.Object)
	var writtenAt time.Time
	var rounds int
	return e.Client.Wait(ctx, e.deadline, func(ctx context.Context) (string, error) {
		now, err := e.Cluster.Reopen(ctx)
		switch {
		case err != nil:
			return "", err
		case contract.IsPaused(now.Object):
			return "", workload.PausedError(now.Object)
		case !now.TopologyIsSeen():
			return now.TopologyPending(), nil
		}
		hasWritten, err := e.steerGroups(ctx, now, abandons)
		if err == nil && hasWritten {
			// Core may now take the version forwards again.
			abandons, writtenAt, rounds = false, time.Now(), rounds+1
		}
		isSettling := len(e.copies) > 0 && rounds < maxSteerings && time.Since(writtenAt) < settleTime
		if errors.Is(err, kube.ErrChanged) || err == nil && isSettling {
			return "Cluster API to finish its changes to cluster " + e.Name, nil
		}
		return "", err
	})
}

func (e *execution) steerGroups(ctx context.Context, now *workload.Cluster, abandons bool) (hasWritten bool, _ error) {
	if err := e.checkCurrent(ctx); err != nil {
		return false, err
	}
	for _, group := range slices.DeleteFunc(slices.Clone(now.Groups()), isNotFromTopology) {
		wanted := group.Copy()
		switch {
		case !abandons:
		case group == now.ControlPlane:
			wanted.Put(now.FallbackVersion(), "spec", "version")
		case now.AsksAhead(group):
			wanted.Put(now.Version(), contract.WorkersVersionPath...)
		}
		if err := e.returnToCopies(ctx, now, group, wanted); err != nil {
			return hasWritten, err
		}
		if kube.Same(group, wanted) {
			continue
		}
		_, err := e.Client.Edit(ctx, group, func(latest *manifest.Object) { latest.Object["spec"] = wanted.Object["spec"] })
		if err != nil {
			return hasWritten, err
		}
		hasWritten = true
	}
	if !isAbandoning(now.Object) {
		return hasWritten, nil
	}
	_, err := e.Client.Edit(ctx, now.Object, func(latest *manifest.Object) {
		unstructured.RemoveNestedField(latest.Object, "metadata", "annotations", skipVersionCheck)
	})
	return hasWritten, err
}

// returnToCopies makes wanted name the revision's copies for a group, if that keeps a machine, and restores those that are gone.
func (e *execution) returnToCopies(ctx context.Context, now *workload.Cluster, group, wanted *manifest.Object) error {
	earlier, templates := group.Copy(), []*manifest.Object(nil)
	for _, ref := range contract.References(group) {
		i := slices.IndexFunc(e.copies, func(c state.Copy) bool { return c.Group == group.String() && c.Role == ref.Role })
		if i < 0 || manifest.New(e.copies[i].Template).GroupKind() != ref.Key.GroupKind {
			return nil
		}
		templates = append(templates, manifest.New(e.copies[i].Template))
		ref.NamePath.Set(earlier.Object, templates[len(templates)-1].GetName())
	}
	if kube.Same(group, earlier) {
		return nil
	}
	if keeps, err := now.HasMachineOf(ctx, earlier); !keeps {
		return err
	}
	for i, ref := range contract.References(earlier) {
		live, err := e.Client.Live(ctx, templates[i])
		if live == nil && err == nil {
			_, err = e.Client.Write(ctx, kube.Write{Body: templates[i], Manager: topologyManager}, kube.Real)
		}
		if err != nil {
			return err
		}
		ref.NamePath.Set(wanted.Object, ref.Key.Name)
	}
	return nil
}
