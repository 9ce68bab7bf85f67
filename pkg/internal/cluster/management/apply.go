package management

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// What a Change does to a provider. An update changes objects within one version.
const (
	actionInstall   = "install"
	actionUpgrade   = "upgrade"
	actionDowngrade = "downgrade"
	actionUpdate    = "update"
	actionNone      = "none"
)

var progressWords = map[string]string{
	actionInstall: "Installing", actionUpgrade: "Upgrading", actionDowngrade: "Downgrading", actionUpdate: "Updating",
}

// Action returns install, upgrade, downgrade, update or none.
func (c Change) Action() string {
	switch {
	case c.From == "":
		return actionInstall
	case compareVersions(c.From, c.To) > 0:
		return actionDowngrade
	case compareVersions(c.From, c.To) < 0:
		return actionUpgrade
	case len(c.Restarts) > 0, slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Verb != Keep }):
		return actionUpdate
	}
	return actionNone
}

// A run carries out a plan whose record is stored. Every step can be repeated, so the next run finishes an interrupted one.
type run struct {
	*Cluster
	plan           *Plan
	forceConflicts bool
	deadline       time.Time
}

func (r *run) carryOut(ctx context.Context) error {
	if deletions := r.plan.impact().deletions; len(deletions) > 0 {
		r.Notify.Stepf("On %s, this %s.", r.Place(), strings.Join(texts(deletions), ", "))
	}
	if err := r.runChange(ctx, r.plan.shared); err != nil {
		return err
	}
	for _, change := range r.plan.Changes {
		if err := r.prepare(ctx, change); err != nil {
			return unfinished(change, err)
		}
	}
	early, late := splitInstalls(r.plan.Changes)
	for i, change := range slices.Concat(early, late) {
		// The second parts of the installs are among the first of the late ones.
		isSecondPart := i >= len(early) && i < 2*len(early)
		if action := change.Action(); action != actionNone && !isSecondPart {
			r.Notify.Stepf("%s %s %s", progressWords[action], change.Name, change.To)
		}
		if err := r.runChange(ctx, change); err != nil {
			return unfinished(change, err)
		}
	}
	return nil
}

// prepare makes the writes that must come before any provider's steps.
func (r *run) prepare(ctx context.Context, change Change) error {
	_, err := syncx.Map(kube.Requests, change.migrations(), func(step Step) (struct{}, error) { return struct{}{}, r.migrate(ctx, step) })
	if err != nil {
		return err
	}
	return r.markRestarts(ctx, change)
}

func unfinished(change Change, err error) error {
	return message.WithHint(fmt.Errorf("%s: %w", change.Name, err), message.Hint{
		CommandLine: "run the command again to go on", API: "repeat the call to go on",
	})
}

// splitInstalls takes from the leading installs the steps that need no certificate. They run while cert-manager starts, which
// the first Certificate has to wait for. late has the rest of each change, in the plan's order.
func splitInstalls(changes []Change) (early, late []Change) {
	late = slices.Clone(changes)
	for i, change := range changes {
		if change.Action() != actionInstall {
			break
		}
		end := slices.IndexFunc(change.Steps, func(step Step) bool { return stage(step) >= component.StageCustom })
		if end < 0 || change.Name == label.CertManagerName {
			end = len(change.Steps)
		}
		change.Steps, change.Restarts, late[i].Steps = change.Steps[:end], nil, change.Steps[end:]
		early = append(early, change)
	}
	return early, late
}

func (r *run) runChange(ctx context.Context, change Change) error {
	// Steps follow their objects as those change, and the plan stays as it was shown.
	change.Steps = slices.Clone(change.Steps)
	if err := r.stopOldControllers(ctx, change); err != nil {
		return err
	}
	// The objects of one stage do not depend on each other.
	for rest := change.Steps; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(step Step) bool { return stage(step) != stage(rest[0]) })
		if end < 0 {
			end = len(rest)
		}
		_, err := syncx.Map(kube.Requests, rest[:end], func(step Step) (struct{}, error) {
			return struct{}{}, r.runStep(ctx, change, step)
		})
		if err != nil {
			return err
		}
		rest = rest[end:]
	}
	return r.finishRestarts(ctx, change)
}

func stage(step Step) int {
	switch {
	case step.Verb == Prune:
		return component.StageWebhook + 1
	case step.Object.GroupKind() == inventoryKind:
		return component.StageWebhook + 2
	}
	return component.Stage(step.Object)
}

func (c *Cluster) awaitEstablished(ctx context.Context, crd *manifest.Object, deadline time.Time) error {
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		live, err := c.Live(ctx, crd)
		if live != nil && live.Condition("Established").Status == "True" {
			return "", nil
		}
		return "the CRDs to be established (" + crd.GetName() + cmp.Or(live, crd).Condition("Established").Why() + ")", err
	})
}

// Await waits until the plan's controllers run their new versions.
func (c *Cluster) Await(ctx context.Context, plan *Plan, deadline time.Time) error {
	var workloads []*manifest.Object
	for _, change := range plan.Changes {
		for _, step := range change.Steps {
			if step.Verb != Prune && step.Object.GroupKind() == kinds.Deployment {
				workloads = append(workloads, step.Object)
			}
		}
	}
	for _, change := range plan.Changes {
		for _, restart := range change.Restarts {
			if manifest.NewIndex(workloads)[restart.Workload.Key()] == nil {
				workloads = append(workloads, restart.Workload)
			}
		}
	}
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		all, err := syncx.Map(kube.Requests, workloads, func(workload *manifest.Object) (readiness, error) {
			live, err := c.Live(ctx, workload)
			if workload.GroupKind() != kinds.Deployment {
				return readiness{lack: unrolled(cmp.Or(live, workload))}, err
			}
			return c.readinessOf(ctx, cmp.Or(live, workload)), err
		})
		// A long line is cut, so what a pod says comes first.
		var pending []string
		for _, isFromPod := range []bool{true, false} {
			for _, found := range all {
				if found.lack != "" && found.isFromPod == isFromPod {
					pending = append(pending, found.lack)
				}
			}
		}
		if len(pending) == 0 {
			return "", err
		}
		return "the controllers (" + strings.Join(pending, ", ") + ")", err
	})
}
