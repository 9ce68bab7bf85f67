package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/diagnose"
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

// explainPatience bounds the diagnosis after a wait.
const explainPatience = 15 * time.Second

var errFailed = errors.New("has failed")

// Await waits until the cluster has reached a state. To be available or up to date, it needs its add-ons too.
func (c *Cluster) Await(ctx context.Context, state string, deadline time.Time) error {
	if err := c.awaitMachines(ctx, state, deadline); err != nil || state != UpToDate && state != Available {
		return err
	}
	return c.AwaitAddons(ctx, deadline, func(string) bool { return true })
}

func (c *Cluster) awaitMachines(ctx context.Context, state string, deadline time.Time) error {
	switch state {
	case UpToDate:
		return c.AwaitRollout(ctx, deadline, (*Cluster).Groups, (*Cluster).Pending)
	case Provisioned:
		return c.await(ctx, deadline, func(_ context.Context, now *Cluster) (string, error) { return now.statePending(state), nil })
	}
	return c.await(ctx, deadline, func(_ context.Context, now *Cluster) (string, error) {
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
	return c.await(ctx, deadline, func(_ context.Context, now *Cluster) (string, error) {
		for _, group := range groups(now) {
			if group != nil && now.AwaitsDeletion(group) != "" {
				return pending(now), errors.New("the rollout waits for " + now.AwaitsDeletion(group))
			}
		}
		return pending(now), now.checkPaused(groups(now))
	})
}

// await waits until check has nothing to wait for. Until then, an obstacle that it returns ends the wait.
func (c *Cluster) await(ctx context.Context, deadline time.Time,
	check func(context.Context, *Cluster) (waitingFor string, obstacle error),
) error {
	err := c.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		now, err := c.Reopen(ctx)
		if err != nil {
			return "", err
		}
		switch waitingFor, obstacle := check(ctx, now); {
		case waitingFor == "":
			return "", now.CheckAlive()
		case now.Text("status", "phase") == "Failed":
			return "", fmt.Errorf("cluster %s %w%s", c.GetName(), errFailed, now.Condition("Available", "Ready").Why())
		case contract.IsPaused(now.Object):
			return "", PausedError(now.Object)
		case obstacle != nil:
			return "", obstacle
		default:
			return waitingFor, now.CheckAlive()
		}
	})
	return explain(ctx, c.Client, c.Object, err)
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
		return "the control plane of cluster " + c.GetName() + diagnose.WhyUninitialized(&c.Cluster)
	case state == Available && slices.ContainsFunc(c.Machines, diagnose.LacksNetwork):
		return "a CNI in cluster " + c.GetName() +
			" to make its nodes ready; if it has none, give it one as an add-on or as CLUSTER_RESOURCES"
	case state == Available:
		return "cluster " + c.GetName() + " to become available" + available.Why()
	}
	return ""
}

// explain ends the error of a wait that has timed out, or of a cluster that has failed, with the first cause and its next step.
func explain(ctx context.Context, client *kube.Client, cluster *manifest.Object, err error) error {
	// A server that has left the wait's last request unanswered would do the same to these.
	if !errors.Is(err, kube.ErrTimedOut) && !errors.Is(err, errFailed) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, explainPatience)
	defer cancel()
	facts, gatherErr := diagnose.Gather(ctx, client, cluster.GetNamespace(), cluster.GetName())
	if gatherErr != nil || facts == nil {
		// The wait's own error still says what was missing.
		return err
	}
	return facts.Judge(diagnose.StuckAfter).Explain(err)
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
	err := client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		live, err := client.Live(ctx, cluster)
		if live == nil || live.GetUID() != cluster.GetUID() {
			return "", err
		}
		if contract.IsPaused(live) {
			return "", PausedError(live)
		}
		return "the deletion of cluster " + cluster.GetName() + live.Condition("Deleting").Why(), nil
	})
	return explain(ctx, client, cluster, err)
}
