package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// AddonChanges returns what the change does in the cluster itself.
func (c *Change) AddonChanges() []diff.Object {
	if c.Next == nil {
		return nil
	}
	// Only the payloads that the plan writes make a difference there.
	var before []*manifest.Object
	for _, object := range c.request.Desired {
		step := c.StepFor(object.Key())
		if step == nil {
			before = append(before, object)
		} else if step.Live != nil {
			before = append(before, step.Live)
		}
	}
	// The new set may have fewer parts than the old.
	desired := manifest.NewIndex(c.request.Desired)
	for _, object := range c.request.Stored {
		if object.GroupKind() == kinds.Secret && desired[object.Key()] == nil {
			before = append(before, object)
		}
	}
	changes := slices.DeleteFunc(diff.Addons(before, c.request.Desired, c.Client.Notify), func(change diff.Object) bool {
		return change.Action == diff.Delete
	})
	for _, left := range c.Leaving {
		changes = append(changes, diff.Object{Action: diff.Delete, Key: left.Key(), Addon: left.Addon})
	}
	return changes
}

// removeLeaving deletes from the cluster the objects that have left their add-ons. The record lists them until that is done.
func (e *execution) removeLeaving(ctx context.Context) error {
	if len(e.Leaving) == 0 {
		return nil
	}
	if err := e.deleteFromCluster(ctx); err != nil {
		return fmt.Errorf("what has left the add-ons of cluster %s is not deleted yet: %w; the same command goes on from here", e.Name, err)
	}
	hasLeft := map[manifest.Key]bool{}
	for _, left := range e.Leaving {
		hasLeft[left.Key()] = true
	}
	e.Delivered = slices.DeleteFunc(slices.Clone(e.Delivered), func(object state.Delivered) bool { return hasLeft[object.Key()] })
	return e.finishRecord(ctx)
}

func (e *execution) deleteFromCluster(ctx context.Context) error {
	now, err := e.Cluster.Reopen(ctx)
	if err != nil || now.NeverStarted() {
		return err
	}
	// An object's successor must be there before the object goes, or a CNI that fails to apply would leave the cluster without one.
	isAffected := func(name string) bool {
		loses := slices.ContainsFunc(e.Leaving, func(left state.Delivered) bool { return left.Addon == name })
		return loses || slices.ContainsFunc(e.shown.Steps, func(step plan.Step) bool { return addon.NameOf(step.Object) == name })
	}
	if err := now.AwaitAddons(ctx, e.deadline, isAffected); err != nil {
		return err
	}
	client, err := now.Connect(ctx)
	if err != nil {
		return err
	}
	// A custom resource may need the add-on's own controller for its deletion.
	for _, isBuiltin := range []bool{false, true} {
		var deleted []*manifest.Object
		for _, left := range slices.Backward(e.Leaving) {
			if kinds.IsBuiltin(left.Key().Group) != isBuiltin {
				continue
			}
			live, err := e.deleteDelivered(ctx, client, left)
			if err != nil {
				return err
			}
			if live != nil && !isBuiltin {
				deleted = append(deleted, live)
			}
		}
		if err := awaitDeleted(ctx, client, deleted, e.deadline); err != nil {
			return err
		}
	}
	return nil
}

// deleteDelivered deletes an object if it is still an add-on's, and then returns it.
func (e *execution) deleteDelivered(ctx context.Context, client *kube.Client, left state.Delivered) (*manifest.Object, error) {
	var deleted *manifest.Object
	// A controller may be writing to it.
	err := kube.Replan(func() error {
		deleted = nil
		live, err := client.Get(ctx, kube.Any(left.Key().GroupKind), left.Namespace, left.Name)
		switch {
		case err != nil || live == nil:
			return err
		case live.GetAnnotations()[addon.NameKey] == "":
			e.Client.Notify.Warnf("%s stays in the cluster, since someone else has made it", live)
			return nil
		case contract.IsProtected(live):
			e.Client.Notify.Warnf("%s stays in the cluster, since it is protected", live)
			return nil
		}
		if err := e.checkCurrent(ctx); err != nil {
			return err
		}
		deleted = live
		return client.Delete(ctx, live, kube.Real)
	})
	return deleted, err
}

func awaitDeleted(ctx context.Context, client *kube.Client, objects []*manifest.Object, deadline time.Time) error {
	return client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		for _, object := range objects {
			if live, err := client.Live(ctx, object); err != nil || live != nil && live.GetUID() == object.GetUID() {
				return "the deletion of " + object.String() + " in the cluster", err
			}
		}
		return "", nil
	})
}
