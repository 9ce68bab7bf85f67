// Package apply makes and carries out the plans that create, change and delete clusters.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A subject is a cluster with its record, as they were found. Either may be missing.
type subject struct {
	Namespace, Name string
	Client          *kube.Client
	Cluster         *workload.Cluster
	Record          *state.Cluster
	store           *state.Store
}

func newSubject(client *kube.Client, namespace, name string) subject {
	store := &state.Store{Client: client, Namespace: namespace, Cluster: name}
	return subject{Namespace: namespace, Name: name, Client: client, store: store}
}

// open reads a cluster that need not exist.
func open(ctx context.Context, client *kube.Client, namespace, name string) (subject, error) {
	cluster, err := workload.Open(ctx, client, namespace, name)
	if !errors.Is(err, workload.ErrNotFound) {
		if err != nil {
			return subject{}, err
		}
		return openRecord(ctx, cluster)
	}
	s := newSubject(client, namespace, name)
	s.Record, err = s.store.Load(ctx)
	if s.Record != nil {
		// A creation or a deletion that was cut short has left its inventory.
		s.Record.Latest().Note.Finished = false
		s.Record = &state.Cluster{Pending: s.Record.Latest(), Attempted: s.Record.Attempted, Inventory: s.Record.Inventory}
	}
	return s, err
}

// openRecord is open for a cluster that was just read. The subject has the cluster even beside an error.
func openRecord(ctx context.Context, cluster *workload.Cluster) (_ subject, err error) {
	s := newSubject(cluster.Client, cluster.GetNamespace(), cluster.GetName())
	s.Cluster = cluster
	s.Record, err = s.store.Load(ctx)
	if s.Record != nil {
		s.Record.Inventory = s.Record.InventoryOn(cluster.Object)
		// A plan shows the old values of fields.
		s.Record.Applied.Hide(s.Client.Notify)
		s.Record.Pending.Hide(s.Client.Notify)
	}
	return s, err
}

func (s subject) key() manifest.Key {
	return manifest.Key{GroupKind: kinds.Cluster, Namespace: s.Namespace, Name: s.Name}
}

// owner returns the live Cluster, or nil.
func (s subject) owner() *manifest.Object {
	if s.Cluster == nil {
		return nil
	}
	return s.Cluster.Object
}

// readOwned returns the live objects of some entries: those that are lcm's to delete, and the others.
func (s subject) readOwned(ctx context.Context, entries []state.Entry) (owned, others []*manifest.Object, err error) {
	for _, entry := range entries {
		live, err := s.Client.Get(ctx, kube.Any(entry.Key().GroupKind), entry.Namespace, entry.Name)
		switch {
		case err != nil:
			return nil, nil, err
		case live == nil:
		case entry.Owns(live):
			owned = append(owned, live)
		default:
			others = append(others, live)
		}
	}
	// A class is deleted before the templates that it names.
	slices.SortStableFunc(owned, func(a, b *manifest.Object) int { return len(contract.References(b)) - len(contract.References(a)) })
	return owned, others, nil
}

// A Change is a plan for one cluster, with what is needed to carry it out. Making one changes nothing.
type Change struct {
	subject
	*plan.Plan
	// Next is the revision that the change leads to. It is nil for a scale, and for a cluster that stays another tool's.
	Next *state.Revision

	request plan.Request
	expand  func([]*manifest.Object) map[manifest.Key][]*manifest.Object
	// usage is nil unless the plans of a fleet share one.
	usage *usage.Graph
	// scaled is what the record's Scaled is to be.
	scaled map[string]int
	// copies are those of the revision to which a topology goes back.
	copies []state.Copy
	// late marks the objects that the server cannot judge before others exist.
	late map[manifest.Key]bool
	// ownImpact, if not nil, returns the impact that the call's own arguments cause, which needs no consent.
	ownImpact func(context.Context) (contract.Impact, error)
	// namesakes has the other namespaces with a cluster of this name, if it is new and the user has named no namespace.
	namesakes []string
	// wasAsked says that a question has given others time to change things.
	wasAsked bool
}

// makePlan plans the request against the server's present state.
func (c *Change) makePlan(ctx context.Context) (err error) {
	live := plan.Live{Client: c.Client, Usage: cmp.Or(c.usage, usage.New(c.Client)), Expand: c.expand}
	if c.Cluster != nil {
		if err := c.Cluster.CheckAlive(); err != nil {
			return err
		}
		live.Cluster = &c.Cluster.Cluster
	}
	c.Plan, err = plan.Make(ctx, c.request, live)
	if err == nil {
		c.allowAbandoning()
	}
	return err
}

// prepare makes the plan, and has the server try it.
func (c *Change) prepare(ctx context.Context) error {
	if c.Next != nil {
		c.Next.Hide(c.Client.Notify)
		if err := c.Next.CheckSize(); err != nil {
			return err
		}
	}
	if err := c.findCopies(); err != nil {
		return err
	}
	if err := c.makePlan(ctx); err != nil {
		return err
	}
	c.warnOfAutoscaler()
	c.warnOfBlockers()
	if err := c.checkVersion(ctx); err != nil {
		c.Refusals = append(c.Refusals, err)
	}
	if len(c.Refusals) == 0 {
		c.Refusals = c.dryRun(ctx)
	}
	return ctx.Err()
}
