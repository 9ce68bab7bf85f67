// Package apply makes and carries out the plans that create and change clusters.
package apply

import (
	"cmp"
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Change is a plan for one cluster, with what is needed to carry it out. Making one changes nothing.
type Change struct {
	*plan.Plan
	Namespace, Name string
	// Cluster is nil until it exists.
	Cluster *workload.Cluster
	// Record is the cluster's as it was found, and Next the revision that the change leads to. Both are nil
	// for a cluster that stays another tool's.
	Record *state.Cluster
	Next   *state.Revision

	client *kube.Client
	// reader is nil unless the plans of a fleet share one.
	reader  *reader
	store   *state.Store
	request plan.Request
	// scaled is what the record's Scaled is to be.
	scaled map[string]int
	// late marks the objects that the server cannot judge before others exist.
	late map[manifest.Key]bool
}

func newChange(client *kube.Client, namespace, name string) *Change {
	store := &state.Store{Client: client, Namespace: namespace, Cluster: name}
	return &Change{Namespace: namespace, Name: name, client: client, store: store}
}

// open finds a cluster and its record. Either may be missing.
func open(ctx context.Context, client *kube.Client, namespace, name string) (*Change, error) {
	c := newChange(client, namespace, name)
	cluster, err := workload.Open(ctx, client, namespace, name)
	if err != nil && !errors.Is(err, workload.ErrNotFound) {
		return nil, err
	}
	if cluster != nil {
		return c, c.attach(ctx, cluster)
	}
	// A creation that was cut short has left its inventory.
	c.Record, err = c.store.Load(ctx)
	if c.Record != nil {
		c.Record = &state.Cluster{Pending: c.Record.Pending, Inventory: c.Record.Inventory}
	}
	return c, err
}

// forCluster is open for a cluster that was just read.
func forCluster(ctx context.Context, cluster *workload.Cluster) (*Change, error) {
	c := newChange(cluster.Client, cluster.GetNamespace(), cluster.GetName())
	return c, c.attach(ctx, cluster)
}

func (c *Change) attach(ctx context.Context, cluster *workload.Cluster) (err error) {
	c.Cluster = cluster
	c.Record, err = c.store.Load(ctx)
	if err != nil {
		return err
	}
	if c.Record != nil {
		// A plan shows the old values of fields.
		c.hideSecrets(c.Record.Applied)
		c.hideSecrets(c.Record.Pending)
	}
	return cluster.CheckAlive()
}

func (c *Change) hideSecrets(revision *state.Revision) {
	if revision == nil {
		return
	}
	revision.Layer().Hide(c.client.Notify)
	for name := range revision.Secrets() {
		if value := revision.Layer()[name]; !value.HoldsSecret() {
			c.client.Notify.Hide(value.Text)
		}
	}
}

func (c *Change) key() manifest.Key {
	return manifest.Key{GroupKind: kinds.Cluster, Namespace: c.Namespace, Name: c.Name}
}

// makePlan plans the request against the server's present state.
func (c *Change) makePlan(ctx context.Context) (err error) {
	r := cmp.Or(c.reader, &reader{client: c.client})
	live := plan.Live{
		Get: func(gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
			return r.get(ctx, gvk, namespace, name)
		},
		Fields: c.client.Fields,
		Preview: func(object *manifest.Object) *manifest.Object {
			result, _ := c.client.Apply(ctx, object, kube.DryRun) // the dry run of the step reports a refusal that matters
			return result
		},
		Users: func(key manifest.Key) ([]string, error) { return r.users(ctx, c.key(), key) },
	}
	if c.Cluster != nil {
		live.ControlPlane, live.Workers = c.Cluster.ControlPlane, c.Cluster.Workers
	}
	c.Plan, err = plan.Make(c.request, live)
	return err
}

// prepare makes the plan, and has the server try it.
func (c *Change) prepare(ctx context.Context) error {
	if c.Next != nil {
		c.hideSecrets(c.Next)
		if err := c.Next.CheckSize(); err != nil {
			return err
		}
	}
	if err := c.makePlan(ctx); err != nil {
		return err
	}
	c.warnOfAutoscaler()
	if err := c.checkVersion(ctx); err != nil {
		c.Refusals = append(c.Refusals, err.Error())
	}
	if len(c.Refusals) == 0 {
		c.Refusals = c.dryRun(ctx)
	}
	return ctx.Err()
}
