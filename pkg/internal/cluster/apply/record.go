package apply

import (
	"context"
	"maps"
	"strconv"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// Stored returns the revision that a cluster is meant to have, with the numbers of a later scale.
func Stored(ctx context.Context, cluster *workload.Cluster) (*state.Revision, error) {
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	revision := *s.Record.Latest()
	revision.Values = maps.Clone(revision.Values)
	for name, count := range s.Record.Scaled {
		if _, isSet := revision.Values[name]; isSet {
			revision.Values[name] = state.Value{Text: strconv.Itoa(count)}
		}
	}
	return &revision, nil
}

// checkCurrent fails if another run has written the record. A change that stores no revision does not depend on it.
func (e *execution) checkCurrent(ctx context.Context) error {
	if e.Next == nil {
		return nil
	}
	return e.store.CheckCurrent(ctx)
}

// found returns the record as it was found, with the scales that still stand.
func (e *execution) found() (record state.Cluster) {
	if e.Record != nil {
		record = *e.Record
	}
	record.Scaled = e.scaled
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
	return e.store.Save(ctx, e.pending(), e.owner())
}

func (e *execution) pending() state.Cluster { return e.found().Begin(e.id, e.Next, e.inventory()) }

// finishRecord stores it as the applied one. A scale stores only its numbers.
func (e *execution) finishRecord(ctx context.Context) error {
	switch {
	case e.Next != nil:
		return e.store.Save(ctx, e.found().Finish(e.Next, e.inventory()), e.owner())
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
