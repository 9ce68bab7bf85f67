package apply

import (
	"context"
	"errors"

	"k8s.io/client-go/util/retry"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
)

// inheritor owns the fields that a successor has from its predecessor, so that lcm never takes them for its own.
const inheritor = kube.Manager + "-inherited"

// errOutdated says that an object has changed since the plan was made.
var errOutdated = errors.New("changed while lcm was changing the cluster")

// write takes one step.
func (c *Change) write(ctx context.Context, step plan.Step, mode kube.Mode) error {
	switch step.Action {
	case plan.Delete:
		return c.client.Delete(ctx, step.Object, mode)
	case plan.Update, plan.Adopt:
		// Controllers write the status all the time.
		return retry.RetryOnConflict(retry.DefaultRetry, func() error { return c.update(ctx, step, mode) })
	}
	if step.Inherited != nil {
		// A dry run stores nothing, so it ends here: the body alone is only a part of the successor.
		if _, err := c.client.ApplyAs(ctx, inheritor, step.Inherited, mode); err != nil || mode == kube.DryRun {
			return err
		}
	}
	return c.applyBody(ctx, step, "", mode)
}

// update changes an object only if it is as the plan saw it, so that an edit made since is never lost.
func (c *Change) update(ctx context.Context, step plan.Step, mode kube.Mode) error {
	latest, err := c.client.Live(ctx, step.Live)
	if err != nil {
		return err
	}
	if latest == nil || mode == kube.Real && !kube.Same(latest, step.Live) {
		return errOutdated
	}
	if step.Edit {
		step.Write(latest)
		latest, err = c.client.Update(ctx, latest, mode)
		if err != nil || mode == kube.DryRun {
			return err
		}
	}
	if mode == kube.DryRun {
		return c.applyBody(ctx, step, "", mode)
	}
	return c.applyBody(ctx, step, latest.GetResourceVersion(), mode)
}

func (c *Change) applyBody(ctx context.Context, step plan.Step, resourceVersion string, mode kube.Mode) error {
	if step.Body == nil {
		return nil
	}
	body := step.Body.Copy()
	body.SetResourceVersion(resourceVersion)
	_, err := c.client.Apply(ctx, body, mode)
	return err
}
