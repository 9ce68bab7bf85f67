package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// The states that can be waited for.
const (
	Provisioned = "provisioned"
	Initialized = "initialized"
	Available   = "available"
	UpToDate    = "up-to-date"
)

// Await waits until the cluster has reached a state.
func (c *Cluster) Await(ctx context.Context, state string, deadline time.Time) error {
	switch state {
	case UpToDate:
		return c.AwaitRollout(ctx, deadline, (*Cluster).Groups, (*Cluster).Pending)
	case Provisioned:
		return c.await(ctx, deadline, func(now *Cluster) (string, error) { return now.statePending(state), nil })
	}
	return c.await(ctx, deadline, func(now *Cluster) (string, error) {
		groups := now.Groups()
		if state == Initialized {
			groups = []*manifest.Object{now.ControlPlane}
		}
		return now.statePending(state), now.checkPaused(groups)
	})
}

// AwaitRollout waits until pending has nothing to say. It fails at once where waiting cannot help: one of the groups
// on which it depends is paused, or leaves its outdated machines until someone deletes them.
func (c *Cluster) AwaitRollout(
	ctx context.Context, deadline time.Time, groups func(*Cluster) []*manifest.Object, pending func(*Cluster) string,
) error {
	return c.await(ctx, deadline, func(now *Cluster) (string, error) {
		for _, group := range groups(now) {
			if group != nil && now.AwaitsDeletion(group) != "" {
				return pending(now), errors.New("the rollout waits for " + now.AwaitsDeletion(group))
			}
		}
		return pending(now), now.checkPaused(groups(now))
	})
}

// await waits until check has nothing to wait for. Until then, an obstacle that it returns ends the wait.
func (c *Cluster) await(ctx context.Context, deadline time.Time, check func(*Cluster) (waitingFor string, obstacle error)) error {
	return c.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		now, err := c.Reopen(ctx)
		if err != nil {
			return "", err
		}
		switch waitingFor, obstacle := check(now); {
		case waitingFor == "":
			return "", now.CheckAlive()
		case now.Text("status", "phase") == "Failed":
			return "", fmt.Errorf("cluster %s has failed%s", c.GetName(), now.Condition("Available", "Ready").Why())
		case contract.IsPaused(now.Object):
			return "", PausedError(now.Object)
		case obstacle != nil:
			return "", obstacle
		default:
			return waitingFor, now.CheckAlive()
		}
	})
}

// checkPaused refuses a group that is paused in the middle of a rollout.
func (c *Cluster) checkPaused(groups []*manifest.Object) error {
	for _, paused := range c.Paused() {
		if slices.Contains(groups, paused) && c.RolloutPending(paused) != "" {
			return PausedError(paused)
		}
	}
	return nil
}

func (c *Cluster) statePending(state string) string {
	available := c.Condition("Available", "Ready")
	switch {
	case available.Status == "True":
	case c.Text("status", "phase") != "Provisioned":
		return "the infrastructure of cluster " + c.GetName() + c.Condition("InfrastructureReady").Why()
	case state != Provisioned && !c.Initialized():
		return "the control plane of cluster " + c.GetName() + cmp.Or(c.firstMachineTrouble(), c.Condition("ControlPlaneInitialized").Why())
	case state == Available && slices.ContainsFunc(c.Machines, lacksNetwork):
		return "a CNI in cluster " + c.GetName() + " to make its nodes ready; if it has none, give one as CLUSTER_RESOURCES"
	case state == Available:
		return "cluster " + c.GetName() + " to become available" + available.Why()
	}
	return ""
}

// firstMachineTrouble says in brackets what a machine of the control plane lacks, in the order in which a machine comes up.
func (c *Cluster) firstMachineTrouble() string {
	if c.ControlPlane == nil {
		return ""
	}
	for _, machine := range c.MachinesOf(c.ControlPlane) {
		for _, name := range []string{"BootstrapConfigReady", "BootstrapReady", "InfrastructureReady", "NodeReady", "NodeHealthy"} {
			if condition := machine.Condition(name); condition.Status != "" && condition.Status != "True" {
				condition.Message = machine.String() + ": " + name + ": " + cmp.Or(condition.Message, condition.Reason)
				return condition.Why()
			}
		}
	}
	return ""
}

// lacksNetwork reports whether a machine's conditions pass on its kubelet's reason for having no network.
func lacksNetwork(machine *manifest.Object) bool {
	return slices.ContainsFunc(machine.Conditions(), func(condition manifest.Condition) bool {
		return strings.Contains(condition.Message, "NetworkPluginNotReady")
	})
}

// Watch visits the cluster's state every few seconds, until it is gone.
func (c *Cluster) Watch(ctx context.Context, visit func(now *Cluster) error) error {
	return wait.PollUntilContextCancel(ctx, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		now, err := c.Reopen(ctx)
		if err == nil {
			err = visit(now)
		}
		switch {
		case errors.Is(err, ErrNotFound):
			return true, nil
		case kube.Transient(err):
			return false, nil
		}
		return false, err
	})
}

// AwaitGone waits until the deletion of a Cluster has ended.
func AwaitGone(ctx context.Context, client *kube.Client, cluster *manifest.Object, deadline time.Time) error {
	return client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		live, err := client.Live(ctx, cluster)
		if live == nil || live.GetUID() != cluster.GetUID() {
			return "", err
		}
		if contract.IsPaused(live) {
			return "", PausedError(live)
		}
		return "the deletion of cluster " + cluster.GetName() + live.Condition("Deleting").Why(), nil
	})
}
