package management

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// What a Change does to a provider. An update changes objects within one version.
const (
	actionInstall = "install"
	actionUpgrade = "upgrade"
	actionUpdate  = "update"
	actionNone    = "none"
)

var progressWords = map[string]string{actionInstall: "Installing", actionUpgrade: "Upgrading", actionUpdate: "Updating"}

// Action returns install, upgrade, update or none.
func (c Change) Action() string {
	switch {
	case c.From == "":
		return actionInstall
	case compareVersions(c.From, c.To) != 0:
		return actionUpgrade
	case slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Verb != Keep }):
		return actionUpdate
	}
	return actionNone
}

// Run carries a plan out. Every step can be repeated, so the next run finishes an interrupted one.
func (c *Cluster) Run(ctx context.Context, plan *Plan, deadline time.Time) error {
	for _, step := range plan.shared {
		if err := c.runStep(ctx, step, deadline); err != nil {
			return err
		}
	}
	for _, change := range plan.Changes {
		if action := change.Action(); action != actionNone {
			c.Notify.Stepf("%s %s %s", progressWords[action], change.Name, change.To)
		}
		if err := c.runChange(ctx, change, deadline); err != nil {
			return fmt.Errorf("%s: %w; run the command again to go on", change.Name, err)
		}
	}
	return nil
}

func (c *Cluster) runChange(ctx context.Context, change Change, deadline time.Time) error {
	if err := c.stopOldControllers(ctx, change, deadline); err != nil {
		return err
	}
	// The objects of one stage do not depend on each other.
	for rest := change.Steps; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(step Step) bool { return stage(step) != stage(rest[0]) })
		if end < 0 {
			end = len(rest)
		}
		_, err := syncx.Map(kube.Requests, rest[:end], func(step Step) (struct{}, error) {
			return struct{}{}, c.runStep(ctx, step, deadline)
		})
		if err != nil {
			return err
		}
		rest = rest[end:]
	}
	return nil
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

func (c *Cluster) runStep(ctx context.Context, step Step, deadline time.Time) error {
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		switch step.Verb {
		case Keep:
			return "", nil
		case Prune:
			return "", c.Delete(ctx, step.Object, kube.Real)
		case Replace:
			if err := c.Delete(ctx, step.Object, kube.Real); err != nil {
				return "", err
			}
		case Update:
			live, err := c.Live(ctx, step.Object)
			if live != nil {
				err = c.Adopt(ctx, live)
			}
			if err != nil {
				return "", err
			}
		}
		applied, err := c.Apply(ctx, step.Object, kube.Real)
		if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
			return "the server to take " + err.Error(), c.Rediscover()
		}
		if err == nil && applied.GroupKind() == kinds.CRD {
			return "", c.awaitEstablished(ctx, applied, deadline)
		}
		return "", err
	})
}

func (c *Cluster) awaitEstablished(ctx context.Context, crd *manifest.Object, deadline time.Time) error {
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		live, err := c.Live(ctx, crd)
		if live != nil && live.Condition("Established").Status == "True" {
			return "", nil
		}
		return "the CRD " + crd.GetName() + " to be established" + cmp.Or(live, crd).Condition("Established").Why(), err
	})
}

// Await waits until the plan's controllers run their new versions.
func (c *Cluster) Await(ctx context.Context, plan *Plan, deadline time.Time) error {
	var deployments []*manifest.Object
	for _, change := range plan.Changes {
		for _, step := range change.Steps {
			if step.Verb != Prune && step.Object.GroupKind() == kinds.Deployment {
				deployments = append(deployments, step.Object)
			}
		}
	}
	return c.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		pending, err := syncx.Map(kube.Requests, deployments, func(deployment *manifest.Object) (string, error) {
			live, err := c.Live(ctx, deployment)
			return unready(cmp.Or(live, deployment)), err
		})
		return strings.Join(slices.DeleteFunc(pending, func(why string) bool { return why == "" }), ", "), err
	})
}
