package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// enter waits until a stage may begin, and reports whether the plan must be made again: after a wait, since much may
// have happened in it, and before any deletion, since someone may have begun to use the object.
func (e *execution) enter(ctx context.Context, stage plan.Stage) (isOutdated bool, err error) {
	switch {
	case stage == plan.Workers && !e.creating && e.makesWorkers():
		// The change now stands, so that a timeout does not take it back.
		e.reversible = false
		if err := e.awaitControlPlane(ctx); err != nil {
			return false, fmt.Errorf("%w; the workers are unchanged", err)
		}
		return true, nil
	case stage == plan.Cleanup && !e.creating && e.movesWorkloads():
		e.reversible = false
		err = e.awaitRemainingWorkers(ctx)
		return err == nil, err
	}
	return stage == plan.Cleanup, nil
}

// makesWorkers reports whether a step of the workers' stage leads to new machines, a scale aside.
func (e *execution) makesWorkers() bool {
	return slices.ContainsFunc(e.Steps, func(step plan.Step) bool {
		if step.Stage != plan.Workers {
			return false
		}
		if !contract.IsWorkers(step.Object.GroupKind()) {
			return step.Action != diff.Update || step.Touches("spec")
		}
		restarts := step.Touches(contract.RestartPaths...)
		return step.Action == diff.Create || step.Touches(contract.MachinePaths...) || restarts
	})
}

// awaitControlPlane waits until the control plane runs its version and has only new machines. It does not wait
// for their nodes to be ready, which the change may be meant to bring about.
func (e *execution) awaitControlPlane(ctx context.Context) error {
	movesVersion := e.movesVersion()
	controlPlaneRolls := rollsControlPlane(e.shown.Impact)
	controlPlane := func(now *workload.Cluster) []*manifest.Object { return []*manifest.Object{now.ControlPlane} }
	return e.Cluster.AwaitRollout(ctx, e.deadline, controlPlane, func(now *workload.Cluster) string {
		switch {
		case now.ControlPlane == nil, !now.Initialized() && !movesVersion:
			// No worker can join yet.
			return ""
		case now.TopologyPending() != "":
			return now.TopologyPending()
		case movesVersion && !controlPlaneRolls && now.Version() != "":
			return now.VersionPending(now.ControlPlane)
		}
		if _, hasMachines := now.ControlPlane.Number("spec.replicas"); hasMachines {
			return now.RolloutPending(now.ControlPlane)
		}
		return now.GroupPending(now.ControlPlane)
	})
}

// movesWorkloads reports whether the plan deletes workers that are in service.
func (e *execution) movesWorkloads() bool {
	return slices.ContainsFunc(e.Cluster.Workers, func(worker *manifest.Object) bool {
		return slices.Contains(e.Impact.Deleted, worker.Key()) && e.Cluster.Replicas(worker).Ready > 0
	})
}

// awaitRemainingWorkers waits for the workers of the new manifest that the old one lacks, so that pods have a place to go.
func (e *execution) awaitRemainingWorkers(ctx context.Context) error {
	desired, stored := manifest.NewIndex(e.request.Desired), manifest.NewIndex(e.request.Stored)
	added := func(now *workload.Cluster) []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(now.Workers), func(worker *manifest.Object) bool {
			return desired[worker.Key()] == nil || stored[worker.Key()] != nil
		})
	}
	return e.Cluster.AwaitRollout(ctx, e.deadline, added, func(now *workload.Cluster) string {
		for _, worker := range added(now) {
			if pending := now.GroupPending(worker); pending != "" {
				return pending
			}
		}
		return ""
	})
}

// awaitClass gives core a moment to read a class that the run has written. Until it has, the webhook takes any variables.
func (e *execution) awaitClass(ctx context.Context, cluster *manifest.Object) {
	key := contract.ReferenceFor(cluster, contract.ClassRole).Key
	if _, isNew := e.taken[key]; !isNew {
		return
	}
	// If core is slow, the Cluster's conditions report bad variables later.
	_ = e.Client.Wait(ctx, time.Now().Add(stepPatience), func(ctx context.Context) (string, error) {
		class, err := e.Client.Get(ctx, kube.Any(kinds.ClusterClass), key.Namespace, key.Name)
		if class == nil || class.Condition("VariablesReady", "VariablesReconciled").Status != "" && !class.IsStale() {
			return "", err
		}
		return "Cluster API to read " + class.String(), nil
	})
}
