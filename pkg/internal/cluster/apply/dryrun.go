package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// dryRun has the server try every step, and returns all its refusals.
func (c *Change) dryRun(ctx context.Context) (refusals []error) {
	missing, deadline := c.missingNamespaces(ctx), time.Now().Add(stepPatience/2)
	_, errs := syncx.Each(kube.Requests, c.Steps, func(step plan.Step) (struct{}, error) {
		if missing[step.Object.GetNamespace()] {
			return struct{}{}, c.tryElsewhere(ctx, step.Object)
		}
		for {
			_, err := write(ctx, c.Client, "", step, kube.DryRun)
			// A provider that was just installed is available a moment before its webhook's Service leads to it.
			if err == nil || !kube.WebhookDown(err) || ctx.Err() != nil || time.Now().After(deadline) {
				return struct{}{}, err
			}
			time.Sleep(time.Second)
		}
	})
	c.late = map[manifest.Key]bool{}
	for i, err := range errs {
		switch object := c.Steps[i].Object; {
		case err == nil, errors.Is(err, kube.ErrChanged):
		case c.awaitsAnother(object, err):
			c.late[object.Key()] = true
		default:
			refusals = append(refusals, fmt.Errorf("the server refuses %w", err))
		}
	}
	return refusals
}

// DryRun has the server judge the objects of a new cluster, and returns all its refusals.
func DryRun(ctx context.Context, client *kube.Client, objects []*manifest.Object) error {
	c := &Change{Plan: &plan.Plan{}, subject: subject{Client: client}}
	for _, object := range state.Normalize(objects) {
		step := plan.Step{Action: diff.Create, Object: object, Body: object}
		// A plan's shared objects, such as its class, may be there already.
		if live, _ := client.Live(ctx, object); live != nil {
			step.Action, step.Live = diff.Update, live
		}
		c.Steps = append(c.Steps, step)
	}
	return errors.Join(c.dryRun(ctx)...)
}

// awaitsAnother reports whether a webhook refuses an object for want of one that the plan creates.
// Webhooks pass that on as text alone.
func (c *Change) awaitsAnother(object *manifest.Object, err error) bool {
	answer := strings.TrimPrefix(err.Error(), object.String())
	return slices.ContainsFunc(c.Steps, func(step plan.Step) bool {
		if step.Object == object || step.Action != diff.Create && step.Action != diff.Rotate {
			return false
		}
		name := step.Object.GetName()
		return strings.Contains(answer, `"`+name+`" not found`) || strings.Contains(answer, "/"+name+" not found")
	})
}

// missingNamespaces returns those of the new objects that do not exist. A user who may not look has one already.
func (c *Change) missingNamespaces(ctx context.Context) map[string]bool {
	missing := map[string]bool{}
	for _, step := range c.Steps {
		name := step.Object.GetNamespace()
		if _, seen := missing[name]; !seen && name != "" && step.Action == diff.Create {
			live, err := c.Client.Get(ctx, kube.Any(kinds.Namespace), "", name)
			missing[name] = live == nil && err == nil
		}
	}
	return missing
}

// tryElsewhere has the server judge an object's content in the default namespace, since its own does not exist yet.
// Policies and permissions differ there, so only a fault in the content counts.
func (c *Change) tryElsewhere(ctx context.Context, object *manifest.Object) error {
	moved := object.Copy()
	manifest.Walk(moved.Object, func(_ manifest.Path, content any) {
		if fields, isMap := content.(map[string]any); isMap && fields["namespace"] == object.GetNamespace() {
			fields["namespace"] = metav1.NamespaceDefault
		}
	})
	_, err := c.Client.Create(ctx, moved, kube.DryRun)
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || meta.IsNoMatchError(err) {
		return err
	}
	return nil
}
