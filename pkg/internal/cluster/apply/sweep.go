package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// sweep deletes the superseded templates and classes, once the rollout has ended. Until then old machines
// need them, and taking the change back keeps those machines. hasEnded says that the run has waited for
// that end, so a machine that has become unready since does not hold the sweep back.
func (e *execution) sweep(ctx context.Context, hasEnded bool) error {
	superseded := slices.DeleteFunc(slices.Clone(e.Inventory), func(entry plan.Entry) bool { return !entry.Superseded })
	if e.Next == nil || len(superseded) == 0 {
		return nil
	}
	now, err := e.Cluster.Reopen(ctx)
	if err != nil || !hasEnded && now.Pending() != "" {
		return err
	}
	if err := e.store.CheckCurrent(ctx); err != nil {
		return nil //nolint:nilerr // the run that came after this one may need them again
	}
	// A class goes before the templates that it names.
	for _, classes := range []bool{true, false} {
		r := &reader{client: e.client}
		for _, entry := range superseded {
			if classes != (entry.Key().GroupKind == kinds.ClusterClass) {
				continue
			}
			released, err := e.release(ctx, r, now.Object, entry)
			if err != nil {
				e.client.Notify.Warnf("%s/%s is superseded, and stays until the next change: %v", entry.Kind, entry.Name, err)
			}
			if released {
				e.Inventory = slices.DeleteFunc(slices.Clone(e.Inventory), func(other plan.Entry) bool { return other == entry })
			}
		}
	}
	return e.save(ctx, false)
}

// release deletes a superseded object that nothing uses, and reports whether the cluster is done with it.
func (e *execution) release(ctx context.Context, r *reader, cluster *manifest.Object, entry plan.Entry) (bool, error) {
	key := entry.Key()
	own, err := r.usage(ctx, cluster)
	if err != nil || own.refersTo(key) || plan.LendsSecret(key.Name, own.objects) {
		return false, err
	}
	classes, err := r.list(ctx, kinds.ClusterClass, key.Namespace, "")
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(classes.all, func(class *manifest.Object) bool { return slices.Contains(plan.Templates(class), key) }) {
		return true, nil
	}
	object := manifest.New(map[string]any{"metadata": map[string]any{"name": key.Name, "namespace": key.Namespace}})
	object.SetGroupVersionKind(kube.Any(key.GroupKind))
	err = e.deleteUnused(ctx, r, object)
	return err == nil, err
}

func (e *execution) deleteUnused(ctx context.Context, r *reader, object *manifest.Object) error {
	users, err := r.users(ctx, e.key(), object.Key())
	if err != nil || len(users) > 0 {
		return err
	}
	return e.client.Delete(ctx, object, kube.Real)
}

// takeBack deletes the objects that this run made, unless another cluster has come to use them, and restores the record.
func (e *execution) takeBack(ctx context.Context) (err error) {
	r := &reader{client: e.client}
	for _, object := range slices.Backward(e.created) {
		if object.GroupKind() != kinds.Namespace {
			err = errors.Join(err, e.deleteUnused(ctx, r, object))
		}
	}
	switch {
	case err != nil, e.Next == nil:
		return err
	case e.Record == nil || e.Record.Latest() == nil:
		return e.store.Delete(ctx)
	}
	return e.store.Save(ctx, *e.Record, e.owner())
}
