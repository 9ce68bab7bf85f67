package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Operation is Apply or OverStored.
type Operation func(context.Context, *kube.Client, Options) (*Change, error)

// A Member is one cluster of a fleet.
type Member struct {
	// Place is FILE:LINE.
	Place string
	// Options returns the member's inputs, with a Renderer that asks a client.
	Options func(*kube.Client) (Options, error)
	Plan    Operation
	// Change is set by PlanFleet. Started and Err are set by RunFleet.
	Change  *Change
	Started bool
	Err     error
}

func (m *Member) plan(ctx context.Context, client *kube.Client, shared *usage.Graph) (*Change, error) {
	o, err := m.Options(client)
	if err != nil {
		return nil, err
	}
	o.usage = shared
	return m.Plan(ctx, client, o)
}

// PlanFleet plans every member against one snapshot of the server, and reports all that cannot be planned.
func PlanFleet(ctx context.Context, client *kube.Client, members []*Member) error {
	snapshot := client.Snapshot()
	shared := usage.New(snapshot)
	var done atomic.Int64
	_, errs := syncx.Each(syncx.Cores(), members, func(m *Member) (struct{}, error) {
		defer func() { client.Notify.Progress("Planning clusters", int(done.Add(1)), len(members)) }()
		err := ctx.Err()
		if err == nil {
			m.Change, err = m.plan(ctx, snapshot, shared)
		}
		return struct{}{}, err
	})
	if err := ctx.Err(); err != nil {
		return err
	}
	var faults []error
	definitions, first := manifest.Definitions{}, map[manifest.Key]string{}
	for i, m := range members {
		err := errs[i]
		if err == nil && first[m.Change.key()] != "" {
			err = fmt.Errorf("duplicate of the cluster at %s", first[m.Change.key()])
		} else if err == nil {
			first[m.Change.key()] = m.Place
			err = definitions.Add(m.Change.Namespace+"/"+m.Change.Name, manifest.Sums(m.Change.Next.Objects()))
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", m.Place, err))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%d of %s cannot be planned, so nothing was changed:\n%w",
			len(faults), message.Count(len(members), "cluster"), errors.Join(faults...))
	}
	return nil
}

// FleetConsent asks once for all the members' plans, if any needs consent.
func FleetConsent(client *kube.Client, members []*Member, confirm func(question string) bool) error {
	var risks []string
	for _, m := range members {
		if risk := m.Change.risk(); risk != "" {
			risks = append(risks, fmt.Sprintf("For %s/%s, this %s.", m.Change.Namespace, m.Change.Name, risk))
		}
	}
	if len(risks) == 0 {
		return nil
	}
	return Ask(confirm, fmt.Sprintf("%s\nChange the fleet on %s?", strings.Join(risks, "\n"), client.Place()))
}

// RunFleet changes the planned members in their order, some at a time, and waits for each. After a failure it starts no more.
// It also waits for a cluster that needs no change, so that a second run stops where the first did.
func RunFleet(ctx context.Context, client *kube.Client, members []*Member, parallel int, timeout time.Duration) error {
	var mu sync.Mutex
	var next int
	var faults []error
	take := func() *Member {
		mu.Lock()
		defer mu.Unlock()
		if len(faults) > 0 || next == len(members) || ctx.Err() != nil {
			return nil
		}
		m := members[next]
		m.Started = true
		next++
		client.Notify.Stepf("Cluster %d of %d: %s/%s", next, len(members), m.Change.Namespace, m.Change.Name)
		return m
	}
	var running sync.WaitGroup
	for range min(parallel, len(members)) {
		running.Go(func() {
			for m := take(); m != nil; m = take() {
				m.Err = m.run(ctx, client, time.Now().Add(timeout))
				if m.Err != nil {
					mu.Lock()
					faults = append(faults, fmt.Errorf("cluster %s/%s: %w", m.Change.Namespace, m.Change.Name, m.Err))
					mu.Unlock()
				}
			}
		})
	}
	running.Wait()
	if len(faults) > 0 && next < len(members) {
		faults = append(faults, fmt.Errorf("%d of %s did not start; the same command goes on from here",
			len(members)-next, message.Count(len(members), "cluster")))
	}
	if len(faults) == 0 && next < len(members) {
		return ctx.Err()
	}
	return errors.Join(faults...)
}

// run plans again, since the first plan may be hours old. What it would newly replace or delete was never confirmed.
func (m *Member) run(ctx context.Context, client *kube.Client, deadline time.Time) error {
	change, err := m.plan(ctx, client, nil)
	if err != nil {
		return err
	}
	if more := change.Beyond(m.Change.Plan); more != "" {
		return errors.New("it has changed since it was planned, so that the change now also " + more)
	}
	return change.Run(ctx, workload.UpToDate, deadline)
}
