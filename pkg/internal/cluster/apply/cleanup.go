package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// sweep deletes the superseded templates and classes, once the rollout has ended. Until then old machines
// need them, and taking the change back keeps those machines. hasEnded says that the run has waited for
// that end, so a machine that has become unready since does not hold the sweep back.
func (e *execution) sweep(ctx context.Context, hasEnded bool) error {
	superseded := slices.DeleteFunc(slices.Clone(e.Inventory), func(entry state.Entry) bool { return !entry.Superseded })
	if e.Next == nil || len(superseded) == 0 {
		return nil
	}
	now, err := e.Cluster.Reopen(ctx)
	if err != nil || !hasEnded && now.Pending() != "" {
		return err
	}
	deleted, err := e.deleteUnused(ctx, superseded)
	if errors.Is(err, state.ErrOvertaken) {
		// The run that came after this one may need them again.
		return nil
	}
	if err != nil {
		e.Client.Notify.Warnf("superseded templates stay until the next change: %v", err)
	}
	e.Inventory = slices.DeleteFunc(slices.Clone(e.Inventory), func(entry state.Entry) bool { return deleted[entry.Key()] })
	return e.finishRecord(ctx)
}

// undo deletes the objects that this run made, unless something has come to use them, and restores the record.
func (e *execution) undo(ctx context.Context) error {
	deleted, err := e.deleteUnused(ctx, e.created)
	if err != nil {
		return err
	}
	left := slices.DeleteFunc(slices.Clone(e.created), func(entry state.Entry) bool { return deleted[entry.Key()] })
	for _, entry := range left {
		e.Client.Notify.Warnf("%s, which this run made, stays, since others have begun to use it", entry.Key())
	}
	switch {
	case e.Next == nil:
		return nil
	case e.Record == nil:
		return e.store.Delete(ctx)
	}
	record := *e.Record
	record.Inventory = append(slices.DeleteFunc(slices.Clone(record.Inventory), func(entry state.Entry) bool {
		return slices.ContainsFunc(left, func(made state.Entry) bool { return made.Key() == entry.Key() })
	}), left...)
	return e.store.Save(ctx, record, e.owner())
}

// deleteUnused deletes those of some entries' objects that nothing uses now. It stops if another run has the cluster.
func (e *execution) deleteUnused(ctx context.Context, entries []state.Entry) (deleted map[manifest.Key]bool, err error) {
	owned, _, err := e.readOwned(ctx, entries)
	if err != nil {
		return nil, err
	}
	verdicts, err := usage.New(e.Client).Judge(ctx, usage.Unused(e.key(), owned, e.request.Traits))
	if err != nil {
		return nil, err
	}
	// This comes after the reads: a run that begins later and needs one of the objects changes it, which fails its deletion.
	if err := e.checkCurrent(ctx); err != nil {
		return nil, err
	}
	deleted = map[manifest.Key]bool{}
	for _, verdict := range verdicts {
		if verdict.Reason != "" {
			continue
		}
		// What a class names must stay if the class does.
		if err := remove(ctx, e.Client, verdict.Object, kube.Real); err != nil {
			return deleted, err
		}
		deleted[verdict.Object.Key()] = true
	}
	return deleted, nil
}
