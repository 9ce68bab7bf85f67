package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// RunFleet changes the planned members in their order, some at a time, and waits for each. After a failure it starts no more,
// but it goes on past a paused cluster. It also waits for a cluster that needs no change, so that a second run stops where
// the first did. It returns nil only if every member is done.
func RunFleet(ctx context.Context, client *kube.Client, members []*Member, parallel int, timeout time.Duration) error {
	var mu sync.Mutex
	var next int
	var hasFailed bool
	take := func() *Member {
		mu.Lock()
		defer mu.Unlock()
		if hasFailed || next == len(members) || ctx.Err() != nil {
			return nil
		}
		m := members[next]
		next++
		client.Notify.Stepf("Cluster %d of %d: %s", next, len(members), m.NamespacedName)
		return m
	}
	var running sync.WaitGroup
	for range min(parallel, len(members)) {
		running.Go(func() {
			for m := take(); m != nil; m = take() {
				m.Outcome, m.Err = m.run(ctx, client, time.Now().Add(timeout))
				mu.Lock()
				hasFailed = hasFailed || m.Outcome == Failed
				mu.Unlock()
			}
		})
	}
	running.Wait()
	var faults []error
	for _, m := range members {
		if m.Err != nil {
			faults = append(faults, fmt.Errorf("cluster %s: %w", m.NamespacedName, m.Err))
		}
	}
	if next < len(members) {
		if !errors.Is(errors.Join(faults...), ctx.Err()) {
			faults = append(faults, ctx.Err())
		}
		faults = append(faults, fmt.Errorf("%d of %s did not start; the same command goes on from here",
			len(members)-next, message.Count(len(members), "cluster")))
	}
	return errors.Join(faults...)
}

// run plans again, since the first plan may be hours old. What it would newly replace or delete was never confirmed.
func (m *Member) run(ctx context.Context, client *kube.Client, deadline time.Time) (Outcome, error) {
	// The question left this plan out, so it must not run even if the pause has ended since.
	if m.Change.waitsForResume() {
		return Paused, workload.PausedError(m.Change.Cluster.Object)
	}
	change, err := m.plan(ctx, client, nil)
	switch {
	case err != nil:
		return failure(ctx), err
	case change.waitsForResume():
		return Paused, workload.PausedError(change.Cluster.Object)
	}
	if more := change.Beyond(m.Change.Plan); more != "" {
		return Failed, errors.New("it has changed since it was planned, so that the change now also " + more)
	}
	// The first plan stays in the summary where an earlier member has taken its steps, as for a class that both have.
	if m.Change.IsEmpty() {
		m.Change = change
	}
	outcome := Changed
	if change.Cluster == nil {
		outcome = Created
	} else if m.Change.IsEmpty() {
		outcome = Unchanged
	}
	err = change.Run(ctx, workload.UpToDate, deadline)
	m.noteOrigin(ctx, client)
	switch {
	case err == nil:
		return outcome, nil
	case ctx.Err() == nil && isHeldByPause(ctx, change.Cluster):
		return Paused, err
	}
	return failure(ctx), err
}

func failure(ctx context.Context) Outcome {
	if ctx.Err() != nil {
		return Interrupted
	}
	return Failed
}

// isHeldByPause reports whether a cluster, which may be nil, is paused or has a paused group in the middle of a rollout.
func isHeldByPause(ctx context.Context, cluster *workload.Cluster) bool {
	if cluster == nil {
		return false
	}
	now, err := cluster.Reopen(ctx)
	if err != nil {
		return false
	}
	isRolling := func(group *manifest.Object) bool { return now.RolloutPending(group) != "" }
	return contract.IsPaused(now.Object) || slices.ContainsFunc(now.Paused(), isRolling)
}
