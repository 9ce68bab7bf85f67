package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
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
	if state == UpToDate {
		return c.AwaitFunc(ctx, deadline, (*Cluster).Groups, (*Cluster).Pending)
	}
	groups := func(now *Cluster) []*manifest.Object {
		switch state {
		case Initialized:
			return []*manifest.Object{now.ControlPlane}
		case Available:
			return now.Groups()
		}
		return nil
	}
	return c.AwaitFunc(ctx, deadline, groups, func(now *Cluster) string { return now.statePending(state) })
}

// AwaitFunc waits until pending has nothing to say. It fails at once where waiting cannot help, as
// when one of the groups on which it depends is paused.
func (c *Cluster) AwaitFunc(
	ctx context.Context, deadline time.Time, groups func(*Cluster) []*manifest.Object, pending func(*Cluster) string,
) error {
	return c.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		now, err := c.Reopen(ctx)
		if err != nil {
			return "", err
		}
		waitingFor := pending(now)
		if waitingFor == "" {
			return "", now.CheckAlive()
		}
		if now.Text("status", "phase") == "Failed" {
			return "", fmt.Errorf("cluster %s has failed%s", c.GetName(), now.Condition("Available", "Ready").Why())
		}
		for _, paused := range now.Paused() {
			if paused == now.Object || slices.Contains(groups(now), paused) && now.RolloutPending(paused) != "" {
				return "", PausedError(paused)
			}
		}
		return waitingFor, now.CheckAlive()
	})
}

func (c *Cluster) statePending(state string) string {
	available := c.Condition("Available", "Ready")
	switch {
	case available.Status == "True":
	case c.Text("status", "phase") != "Provisioned":
		return "the infrastructure of cluster " + c.GetName() + c.Condition("InfrastructureReady").Why()
	case state != Provisioned && !c.Initialized():
		return "the control plane of cluster " + c.GetName() + c.Condition("ControlPlaneInitialized").Why()
	case state == Available && slices.ContainsFunc(c.Machines, lacksNetwork):
		return "a CNI in cluster " + c.GetName() + ", without which no node becomes ready; install one, or give it as CLUSTER_RESOURCES"
	case state == Available:
		return "cluster " + c.GetName() + " to become available" + available.Why()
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

// AwaitGone waits until the deletion has ended.
func (c *Cluster) AwaitGone(ctx context.Context, deadline time.Time) error {
	return c.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		live, err := c.Client.Live(ctx, c.Object)
		if live == nil {
			return "", err
		}
		if IsPaused(live) {
			return "", PausedError(live)
		}
		return "the deletion of cluster " + c.GetName() + live.Condition("Deleting").Why(), nil
	})
}
