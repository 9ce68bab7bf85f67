package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Operation is Apply or OverStored.
type Operation func(context.Context, *kube.Client, Options) (*Change, error)

// A Member is one cluster of a fleet.
type Member struct {
	// NamespacedName is what the member's values say, until its plan knows better.
	types.NamespacedName
	// Place is FILE:LINE. Origin names that file in every checkout, or is "" if it has no such name.
	Place, Origin string
	// HasOwnNamespace says that the file names the namespace, and not the shared values.
	HasOwnNamespace bool
	// Options returns the member's inputs, with a Renderer that asks a client.
	Options func(*kube.Client) (Options, error)
	Plan    Operation
	// Change is set by PlanFleet. Outcome must start as NotStarted, and Err is the reason for a later one.
	Change  *Change
	Outcome Outcome
	Err     error
}

// An Outcome says how a member has fared.
type Outcome string

// The outcomes. A member is Refused if its plan keeps the whole fleet from starting.
const (
	NotStarted  Outcome = "not-started"
	Refused     Outcome = "refused"
	Created     Outcome = "created"
	Changed     Outcome = "changed"
	Unchanged   Outcome = "unchanged"
	Paused      Outcome = "paused"
	Interrupted Outcome = "interrupted"
	Failed      Outcome = "failed"
)

func (m *Member) plan(ctx context.Context, client *kube.Client, shared *usage.Graph) (*Change, error) {
	o, err := m.Options(client)
	if err != nil {
		return nil, err
	}
	o.usage = shared
	return m.Plan(ctx, client, o)
}

// PlanFleet plans every member against a snapshot of the server, and reports all that cannot be planned.
func PlanFleet(ctx context.Context, snapshot *kube.Client, members []*Member) error {
	shared := usage.New(snapshot)
	var done atomic.Int64
	_, errs := syncx.Each(syncx.Cores(), members, func(m *Member) (struct{}, error) {
		defer func() { snapshot.Notify.Progress("Planning clusters", int(done.Add(1)), len(members)) }()
		if err := ctx.Err(); err != nil {
			return struct{}{}, err
		}
		change, err := m.plan(ctx, snapshot, shared)
		if err == nil {
			m.Change, m.Namespace, m.Name = change, change.Namespace, change.Name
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
			m.Outcome, m.Err = Refused, err
			faults = append(faults, fmt.Errorf("%s: %w", m.Place, err))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("%d of %s cannot be planned, so nothing was changed:\n%w",
			len(faults), message.Count(len(members), "cluster"), errors.Join(faults...))
	}
	return nil
}

// CheckFleet reports all that keeps the planned members from starting. A paused cluster keeps no other from it.
func CheckFleet(members []*Member) error {
	var faults []error
	for _, m := range members {
		if err := m.Change.Blocked(); err != nil && !m.Change.waitsForResume() {
			m.Outcome, m.Err = Refused, err
			faults = append(faults, err)
		}
	}
	return errors.Join(faults...)
}

// waitsForResume reports whether a change cannot run on a cluster that is paused.
func (c *Change) waitsForResume() bool { return c.staysPaused() && c.Blocked() != nil }

// FleetConsent asks once for all the members' plans, if any needs consent.
func FleetConsent(client *kube.Client, members []*Member, confirm func(question string) bool) error {
	var risks []string
	for _, m := range members {
		if risk := m.Change.risk(); risk != "" && !m.Change.waitsForResume() {
			risks = append(risks, fmt.Sprintf("For %s/%s, this %s.", m.Change.Namespace, m.Change.Name, risk))
		}
	}
	if len(risks) == 0 {
		return nil
	}
	return Ask(confirm, fmt.Sprintf("%s\nChange the fleet on %s?", strings.Join(risks, "\n"), client.Place()))
}
