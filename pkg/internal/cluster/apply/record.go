package apply

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
)

// checkCurrent fails if another run has written the record. A change that stores no revision does not depend on it.
func (e *execution) checkCurrent(ctx context.Context) error {
	if e.Next == nil {
		return nil
	}
	return e.store.CheckCurrent(ctx)
}

// found returns the record as it was found, with the scales that still stand and the add-ons' objects.
func (e *execution) found() (record state.Cluster) {
	if e.Record != nil {
		record = *e.Record
	}
	record.Scaled = e.scaled
	if e.Next != nil {
		record.Delivered = e.Delivered
	}
	return record
}

// inventory returns that of the plan, with the UIDs of what this run has written and without what it has deleted.
func (e *execution) inventory() (entries []state.Entry) {
	for _, entry := range e.Inventory {
		step, isTaken := e.taken[entry.Key()]
		if isTaken && step.written != nil {
			entry.UID = step.written.GetUID()
		}
		if !isTaken || step.written != nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

// takeOver stops an unfinished run that may still be at work, which checks the record before each step.
func (s subject) takeOver(ctx context.Context, run string) error {
	record := *s.Record
	record.Run = run
	return s.store.Save(ctx, record, s.owner())
}

// beginRecord stores the next revision as the pending one.
func (e *execution) beginRecord(ctx context.Context) error {
	if e.Next == nil {
		return nil
	}
	record, err := e.pending()
	if err != nil {
		return err
	}
	return e.store.Save(ctx, record, e.owner())
}

func (e *execution) pending() (state.Cluster, error) {
	return e.found().Begin(e.id, e.Next, e.inventory())
}

// finishRecord stores it as the applied one. A scale stores only its numbers.
func (e *execution) finishRecord(ctx context.Context) error {
	switch {
	case e.Next != nil:
		record, err := e.found().Finish(new(*e.Next), e.inventory())
		if err != nil {
			return err
		}
		return e.store.Save(ctx, record, e.owner())
	case e.Record != nil:
		return e.store.Save(ctx, e.found(), e.owner())
	}
	return nil
}

// restoreRecord stores a record again if lcm's Cluster is there without one. The deletion of an unfinished creation may
// cross the request that makes the Cluster. Both runs call this after their write, so at least one of them sees both.
func (s subject) restoreRecord(ctx context.Context, record state.Cluster) error {
	now, err := open(ctx, s.Client, s.Namespace, s.Name)
	if err != nil || now.Record != nil || now.Cluster == nil || now.Cluster.IsDeleting() || !kube.Owned(now.Cluster.Object) {
		return err
	}
	return now.store.Save(ctx, record, now.owner())
}
