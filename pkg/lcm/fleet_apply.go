package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// DiffFleetOptions describe what many clusters are to be.
type DiffFleetOptions struct {
	// DiffOptions are shared by all.
	DiffOptions
	// Fleet and FleetData are as in FleetOptions.
	Fleet     string
	FleetData []byte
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
	// Outcome is created, changed, unchanged, failed or not-started.
	Outcome string `json:"outcome"`
}

// DiffFleet is DiffCluster for each cluster of a fleet. It lists each kind once, however many clusters there are.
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
// no more after a failure. A repeated call goes on from there.
func (c *Client) ApplyFleet(ctx context.Context, options ApplyFleetOptions) ([]ClusterOutcome, error) {
	return withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) ([]ClusterOutcome, error) {
		client, members, err := options.planFleet(ctx, call, g)
		if err != nil {
			return nil, err
		}
		blocked := convertAll(members, func(m *apply.Member) error { return m.Change.Blocked() })
		if err := errors.Join(blocked...); err != nil {
			return nil, err
		}
		diffs := publicDiffs(members)
		if options.Review != nil {
			options.Review(diffs)
		}
		if err := apply.FleetConsent(client, members, options.Confirm); err != nil {
			return nil, err
		}
		limitRequests(client, options.Timeout)
		err = apply.RunFleet(ctx, client, members, max(options.MaxParallel, 1), cmp.Or(options.Timeout, clusterTimeout))
		outcomes := make([]ClusterOutcome, len(members))
		for i, m := range members {
			outcomes[i] = ClusterOutcome{ClusterDiff: diffs[i], Outcome: outcomeOf(m)}
		}
		return outcomes, err
	})
}

func outcomeOf(m *apply.Member) string {
	switch {
	case !m.Started:
		return "not-started"
	case m.Err != nil:
		return "failed"
	case m.Change.Cluster == nil:
		return "created"
	case len(m.Change.Steps) == 0:
		return "unchanged"
	}
	return "changed"
}

func publicDiffs(members []*apply.Member) []*ClusterDiff {
	return convertAll(members, func(m *apply.Member) *ClusterDiff { return publicDiff(m.Change) })
}

func (options DiffFleetOptions) planFleet(ctx context.Context, call *call, g *generate.Generator) (*kube.Client, []*apply.Member, error) {
	fleet, err := call.readFleet(ctx, options.Fleet, options.FleetData)
	if err != nil {
		return nil, nil, err
	}
	client, err := options.connect(ctx, call.notify)
	if err != nil {
		return nil, nil, err
	}
	members := convertAll(fleet.Members, func(member values.Member) *apply.Member {
		return &apply.Member{Place: member.Place, Plan: options.operation(), Options: func(client *kube.Client) (apply.Options, error) {
			inputs, err := fleet.Inputs(member)
			if err != nil {
				return apply.Options{}, err
			}
			return options.forClient(ctx, g, client, inputs)
		}}
	})
	if err := apply.PlanFleet(ctx, client, members); err != nil {
		return nil, nil, err
	}
	for _, m := range members {
		m.Change.Warn()
	}
	return client, members, nil
}
