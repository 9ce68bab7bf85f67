package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/generate/folder"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// DiffFleetOptions describe what many clusters are to be.
type DiffFleetOptions struct {
	// DiffOptions are shared by all.
	DiffOptions
	// Fleet, FleetData and Only are as in FleetOptions.
	Fleet     string
	FleetData []byte
	Only      []string
}

// ApplyFleetOptions are DiffFleetOptions with what it takes to make the changes.
type ApplyFleetOptions struct {
	DiffFleetOptions
	// Review, if not nil, is shown all plans before anything changes.
	Review func([]*ClusterDiff)
	// Confirm is asked once, if any machines are replaced or objects deleted.
	Confirm Confirm
	// MaxParallel is the number of clusters that change at once, and defaults to 1.
	MaxParallel int
	// Timeout is for each cluster, and defaults to 30 minutes.
	Timeout time.Duration
}

// A ClusterOutcome says how one cluster of a fleet has fared.
type ClusterOutcome struct {
	*ClusterDiff
	// Outcome is created, changed or unchanged for a cluster that is done. Otherwise it is failed, interrupted, paused,
	// not-started, or refused for one whose plan kept the whole fleet from starting. A cluster without a plan has an empty diff.
	Outcome string `json:"outcome"`
	// Reason says why a cluster is failed, interrupted, paused or refused.
	Reason string `json:"reason,omitempty"`
}

// DiffFleet is DiffCluster for each cluster of a fleet. It lists each kind once, however many clusters there are.
// Like ApplyFleet, it warns of each cluster that was applied from this fleet, has left it, and still exists.
func (c *Client) DiffFleet(ctx context.Context, options DiffFleetOptions) ([]*ClusterDiff, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]*ClusterDiff, error) {
		_, members, err := options.planFleet(ctx, call, g)
		if err != nil {
			return nil, err
		}
		diffs := publicDiffs(members)
		refusals := convertAll(members, func(m *apply.Member) error { return m.Change.Refused() })
		return diffs, errors.Join(refusals...)
	})
}

// ApplyFleet plans every cluster, and then changes them in the file's order. It waits until each is UpToDate, and starts
// no more after a failure. It skips a paused cluster, and fails at the end if that is not as the fleet gives it. A repeated
// call goes on from there. Once planning has begun, the outcomes are returned with any error.
func (c *Client) ApplyFleet(ctx context.Context, options ApplyFleetOptions) ([]ClusterOutcome, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]ClusterOutcome, error) {
		client, members, err := options.planFleet(ctx, call, g)
		if members == nil {
			return nil, err
		}
		if err == nil {
			err = options.runFleet(ctx, client, members)
		}
		return convertAll(members, call.publicOutcome), err
	})
}

func (options ApplyFleetOptions) runFleet(ctx context.Context, client *kube.Client, members []*apply.Member) error {
	if err := apply.CheckFleet(members); err != nil {
		return err
	}
	if options.Review != nil {
		options.Review(publicDiffs(members))
	}
	if err := apply.FleetConsent(client, members, options.Confirm); err != nil {
		return err
	}
	limitRequests(client, options.Timeout)
	return apply.RunFleet(ctx, client, members, max(options.MaxParallel, 1), cmp.Or(options.Timeout, clusterTimeout))
}

func (c *call) publicOutcome(m *apply.Member) ClusterOutcome {
	public := ClusterOutcome{ClusterDiff: newDiff(m.Namespace, m.Name, nil), Outcome: string(m.Outcome)}
	if m.Change != nil {
		public.ClusterDiff = publicDiff(m.Change)
	}
	if m.Err != nil {
		public.Reason = c.notify.RedactError(m.Err).Error()
	}
	return public
}

func publicDiffs(members []*apply.Member) []*ClusterDiff {
	return convertAll(members, func(m *apply.Member) *ClusterDiff { return publicDiff(m.Change) })
}

// planFleet returns the members also if some cannot be planned.
func (options DiffFleetOptions) planFleet(ctx context.Context, call *call, g *generate.Generator) (*kube.Client, []*apply.Member, error) {
	fleet, err := call.readFleet(ctx, options.Fleet, options.FleetData)
	if err != nil {
		return nil, nil, err
	}
	client, err := options.connect(ctx, call.notify)
	if err != nil {
		return nil, nil, err
	}
	if err := g.SelectClusters(fleet, options.Only, client.Namespace); err != nil {
		return nil, nil, err
	}
	origin := folder.Origin(options.Fleet)
	members := convertAll(fleet.Members, func(member values.Member) *apply.Member {
		m := &apply.Member{
			NamespacedName: g.ClusterOf(fleet, member, client.Namespace), Place: member.Place, Origin: origin,
			HasOwnNamespace: member.Values[values.Namespace] != nil, Plan: options.operation(), Outcome: apply.NotStarted,
		}
		m.Options = func(client *kube.Client) (apply.Options, error) {
			inputs, err := fleet.Inputs(member)
			if err != nil {
				return apply.Options{}, err
			}
			return options.forClient(ctx, g, client, inputs)
		}
		return m
	})
	snapshot := client.Snapshot()
	if err := apply.PlanFleet(ctx, snapshot, members); err != nil {
		return nil, members, err
	}
	for _, m := range members {
		m.Change.Warn()
	}
	if len(options.Only) == 0 {
		apply.WarnOfDeparted(ctx, snapshot, members)
	}
	return client, members, nil
}
