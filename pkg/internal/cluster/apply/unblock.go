package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A control plane waits for good for a machine that has no node, even after a change has corrected what kept it from booting.
// So a change deletes such a machine once it is outdated. The control plane would replace it anyway, so that needs no more consent.

// blockers returns the machines that the change may have to delete.
func (c *Change) blockers() []*manifest.Object {
	if c.Cluster == nil || contract.IsPaused(c.Cluster.Object) {
		return nil
	}
	return slices.DeleteFunc(c.Cluster.Unjoined(), func(machine *manifest.Object) bool {
		return contract.IsProtected(machine) || !rollsControlPlane(c.Impact) && c.Cluster.IsNew(machine, c.Cluster.ControlPlane)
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
			return waitingFor, nil
		case !now.IsNew(left[0], now.ControlPlane):
			blockers = slices.DeleteFunc(blockers, func(blocker *manifest.Object) bool { return blocker.GetUID() == left[0].GetUID() })
			err := e.deleteBlocker(ctx, now, left[0])
			if errors.Is(err, kube.ErrChanged) || kube.Transient(err) {
				blockers = append(blockers, left[0])
				return waitingFor, nil
			}
			if err != nil || len(left) == 1 {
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

func (e *execution) deleteBlocker(ctx context.Context, now *workload.Cluster, machine *manifest.Object) error {
	if err := e.checkCurrent(ctx); err != nil {
		return err
	}
	hasNodes := slices.ContainsFunc(now.Machines, func(other *manifest.Object) bool { return contract.NodeOf(other) != "" })
	if !hasNodes && !now.NeverStarted() {
		// So looks a sound cluster that a new management cluster cannot reach.
		err := fmt.Errorf("%s holds up the control plane, and lcm cannot tell whether it has the cluster's data", machine)
		return message.WithHint(err, message.Hint{
			CommandLine: "if it never booted, use `lcm cluster machine delete`", API: "if it never booted, use DeleteMachine",
		})
	}
	if err := now.CheckDeletable(ctx, machine); err != nil {
		return fmt.Errorf("the control plane waits for a machine without a node, which may be a member of etcd all the same; %w", err)
	}
	if err := e.Client.Delete(ctx, machine, kube.Real); err != nil {
		return err
	}
	e.Client.Notify.Stepf("Deleted %s, which is outdated and never had a node.", machine)
	return nil
}
