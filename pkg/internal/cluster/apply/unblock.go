package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A control plane waits for good for a machine that has no node, even after a change has corrected what kept it from booting.
// So a change deletes such a machine once it is outdated. The control plane would replace it anyway, so that needs no more consent.

// blockers returns the machines that the change may have to delete.
func (c *Change) blockers() []*manifest.Object {
	if c.Cluster == nil || contract.IsPaused(c.Cluster.Object) {
		return nil
	}
	return slices.DeleteFunc(c.Cluster.Unjoined(), func(machine *manifest.Object) bool {
		return contract.IsProtected(machine) || contract.IsPaused(machine) ||
			!rollsControlPlane(c.Impact) && c.Cluster.IsNew(machine, c.Cluster.ControlPlane)
	})
}

func rollsControlPlane(impact contract.Impact) bool {
	return slices.ContainsFunc(impact.Machines, func(change contract.MachineChange) bool {
		return change.Group.Group != kinds.CoreGroup && change.Effect != contract.Delete
	})
}

func (c *Change) warnOfBlockers() {
	for _, machine := range c.blockers() {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s has never had a node and holds up the control plane, "+
			"so it is deleted once it is outdated", machine))
	}
}

// unblockControlPlane deletes those of some machines that the control plane finds outdated when it has seen the change.
func (e *execution) unblockControlPlane(ctx context.Context, blockers []*manifest.Object) error {
	if len(blockers) == 0 {
		return nil
	}
	e.reversible = false
	var seenAt time.Time
	return e.Client.Wait(ctx, e.deadline, func(ctx context.Context) (string, error) {
		now, err := e.Cluster.Reopen(ctx)
		if err != nil || now.ControlPlane == nil || contract.IsPaused(now.Object) || contract.IsPaused(now.ControlPlane) {
			return "", err
		}
		left := slices.DeleteFunc(now.Unjoined(), func(machine *manifest.Object) bool {
			return !slices.ContainsFunc(blockers, func(blocker *manifest.Object) bool { return blocker.GetUID() == machine.GetUID() })
		})
		waitingFor := "the controller of " + now.ControlPlane.String() + " to take up the change"
		switch {
		case len(left) == 0:
			return "", nil
		case !now.TopologyIsSeen() || now.ControlPlane.IsStale():
		case !now.IsNew(left[0], now.ControlPlane):
			risksQuorum := now.CheckQuorum(left[0], true) != nil
			if young := slices.IndexFunc(now.Unjoined(), contract.MayBeJoining); risksQuorum && young >= 0 {
				return fmt.Sprintf("%s to join, or to be %s old", now.Unjoined()[young], duration.HumanDuration(contract.JoinTime)), nil
			}
			err := e.deleteBlocker(ctx, now, left[0])
			if err == nil {
				blockers = left[1:]
			} else if !errors.Is(err, kube.ErrChanged) {
				return "", err
			}
		case seenAt.IsZero():
			seenAt = time.Now()
		case time.Since(seenAt) > stepPatience:
			// The change does not concern the machine.
			return "", nil
		}
		return waitingFor, nil
	})
}

// deleteBlocker deletes a machine, or warns that this is not safe.
func (e *execution) deleteBlocker(ctx context.Context, now *workload.Cluster, machine *manifest.Object) error {
	if err := e.checkCurrent(ctx); err != nil {
		return err
	}
	hasNodes := slices.ContainsFunc(now.Machines, func(other *manifest.Object) bool { return contract.NodeOf(other) != "" })
	if !hasNodes && !now.NeverStarted() {
		// So looks a sound cluster that a new management cluster has yet to reach.
		e.Client.Notify.Warnf("%s stays, since it may have the cluster's data; if it never booted, use `lcm cluster machine delete`",
			machine)
		return nil
	}
	if err := now.CheckDeletable(ctx, machine); err != nil {
		e.Client.Notify.Warnf("a machine without a node stays, since it may be a member of etcd all the same: %v", err)
		return nil
	}
	if err := e.Client.Delete(ctx, machine, kube.Real); err != nil {
		return err
	}
	e.Client.Notify.Stepf("Deleted %s, which is outdated and never had a node.", machine)
	return nil
}
