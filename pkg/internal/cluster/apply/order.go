package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// enter waits until a stage may begin. After a wait it returns errOutdated, since much may have happened in it.
func (e *execution) enter(ctx context.Context, stage plan.Stage) error {
	var err error
	switch {
	case e.creating:
		return nil
	case stage == plan.Workers && e.makesWorkers():
		// The change now stands, so that a timeout does not take it back.
		e.reversible = false
		err = e.awaitControlPlane(ctx)
		if err != nil {
			err = fmt.Errorf("%w; the workers are unchanged", err)
		}
	case stage == plan.Cleanup && e.movesWorkloads():
		e.reversible = false
		err = e.awaitRemainingWorkers(ctx)
	default:
		return nil
	}
	if err == nil && e.Next != nil {
		err = e.store.CheckCurrent(ctx)
	}
	if err != nil {
		return err
	}
	return errOutdated
}

// makesWorkers reports whether a step of the workers' stage leads to new machines, a scale aside.
func (e *execution) makesWorkers() bool {
	return slices.ContainsFunc(e.Steps, func(step plan.Step) bool {
		if step.Stage != plan.Workers {
			return false
		}
		if !plan.IsWorkers(step.Object.GroupKind()) {
			return step.Action != plan.Update || step.Touches("spec")
		}
		return step.Action == plan.Create || step.ReplacesWorkers()
	})
}

// awaitControlPlane waits until the control plane runs its version and has only new machines. It does not wait
// for their nodes to be ready, which the change may be meant to bring about.
func (e *execution) awaitControlPlane(ctx context.Context) error {
	movesVersion := slices.ContainsFunc(e.Steps, func(step plan.Step) bool { return step.Touches(plan.VersionPaths...) })
	planeRolls := slices.ContainsFunc(e.first.Rollouts, func(rollout plan.Rollout) bool {
		return !plan.IsWorkers(rollout.Group.GroupKind())
	})
	plane := func(now *workload.Cluster) []*manifest.Object { return []*manifest.Object{now.ControlPlane} }
	return e.Cluster.AwaitFunc(ctx, e.deadline, plane, func(now *workload.Cluster) string {
		switch {
		case now.ControlPlane == nil, !now.Initialized() && !movesVersion:
			// No worker can join yet.
			return ""
		case now.TopologyPending() != "":
			return now.TopologyPending()
		case movesVersion && !planeRolls && now.Version() != "":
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
	return slices.ContainsFunc(e.Rollouts, func(rollout plan.Rollout) bool {
		return rollout.Effect == plan.Remove && e.Cluster.Replicas(rollout.Group).Ready > 0
	})
}

// awaitRemainingWorkers waits for the workers of the new manifest that the old one lacks, so that pods have a place to go.
func (e *execution) awaitRemainingWorkers(ctx context.Context) error {
	added := func(now *workload.Cluster) []*manifest.Object {
		return slices.DeleteFunc(slices.Clone(now.Workers), func(worker *manifest.Object) bool {
			return find(e.request.Desired, worker.Key()) == nil || find(e.request.Stored, worker.Key()) != nil
		})
	}
	return e.Cluster.AwaitFunc(ctx, e.deadline, added, func(now *workload.Cluster) string {
		for _, worker := range added(now) {
			if pending := now.GroupPending(worker); pending != "" {
				return pending
			}
		}
		return ""
	})
}

// awaitClass gives core a moment to read a new class. Until it has, the webhook takes any variables.
func (e *execution) awaitClass(ctx context.Context, cluster *manifest.Object) {
	for _, key := range plan.Templates(cluster) {
		if !e.done[key] {
			continue
		}
		// If core is slow, the Cluster's conditions report bad variables later.
		_ = e.client.Wait(ctx, time.Now().Add(stepPatience), func(ctx context.Context) (string, error) {
			class, err := e.client.Get(ctx, kube.Any(kinds.ClusterClass), key.Namespace, key.Name)
			if class == nil || class.Condition("VariablesReady", "VariablesReconciled").Status != "" && !class.IsStale() {
				return "", err
			}
			return "Cluster API to read " + class.String(), nil
		})
	}
}
