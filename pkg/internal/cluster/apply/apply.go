package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Create plans a new cluster, or the rest of a creation that was cut short.
func Create(ctx context.Context, client *kube.Client, rendered Rendered, overwrite bool) (*Change, error) {
	c, err := openRendered(ctx, client, rendered)
	if err != nil {
		return nil, err
	}
	if c.Cluster != nil && (c.Record == nil || c.Record.Applied != nil) {
		return nil, fmt.Errorf("cluster %s already exists in namespace %s; `lcm cluster apply` changes it", c.Name, c.Namespace)
	}
	return c, c.prepareExact(ctx, Options{Overwrite: overwrite}, rendered)
}

// Apply plans to make a cluster what exactly the inputs give. It need not exist.
func Apply(ctx context.Context, client *kube.Client, o Options) (*Change, error) {
	if o.Reuse {
		return applyStored(ctx, client, o)
	}
	if len(o.Unset)+len(o.RemoveOverlays) > 0 {
		return nil, errors.New("--unset and --remove-overlay need --reuse-values; without it, what the inputs leave out goes anyway")
	}
	rendered, err := o.Generate(o.Inputs)
	if err != nil {
		return nil, err
	}
	c, err := openRendered(ctx, client, rendered)
	if err != nil {
		return nil, err
	}
	if c.Cluster != nil && c.Record == nil && !o.Adopt {
		return nil, fmt.Errorf("lcm did not create cluster %s; to take it over, give the inputs that made it, and pass --adopt", c.Name)
	}
	if err := c.prepareExact(ctx, o, rendered); err != nil {
		return nil, err
	}
	c.warnOfDropped()
	return c, nil
}

func applyStored(ctx context.Context, client *kube.Client, o Options) (*Change, error) {
	set := o.Values.Set(client.Notify)
	name, _ := set.Given(values.ClusterName)
	namespace, _ := set.Given(values.Namespace)
	cluster, err := workload.Open(ctx, client, namespace.Text, name.Text)
	if err != nil {
		return nil, err
	}
	c, err := forCluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if c.Record == nil {
		return nil, noRecordError(c.Name)
	}
	return c, c.prepareStored(ctx, o)
}

// prepareStored plans exactly the given inputs over the stored ones.
func (c *Change) prepareStored(ctx context.Context, o Options) error {
	inputs, err := o.over(c.Record.Latest(), c.client.Notify)
	if err != nil {
		return err
	}
	rendered, err := o.Generate(inputs)
	if err != nil {
		return err
	}
	return c.prepareExact(ctx, o, rendered)
}

func noRecordError(cluster string) error {
	return fmt.Errorf("lcm did not create cluster %s, so it has no stored inputs; take it over with `lcm cluster apply --adopt`", cluster)
}

// openRendered finds the cluster of a manifest.
func openRendered(ctx context.Context, client *kube.Client, rendered Rendered) (*Change, error) {
	cluster := clusterIn(rendered.Objects())
	if cluster == nil {
		return nil, errNoCluster
	}
	return open(ctx, client, cluster.GetNamespace(), cluster.GetName())
}

var errNoCluster = errors.New("the plan holds no Cluster; choose another plan, or apply the output of `lcm cluster generate`")

func (c *Change) prepareExact(ctx context.Context, o Options, rendered Rendered) error {
	if err := c.checkIdentity(rendered); err != nil {
		return err
	}
	if c.Cluster == nil {
		o.Force = o.Force || o.Overwrite
	} else if err := checkRead(rendered.Set); err != nil {
		return err
	}
	// An adoption that was cut short has a record, and no applied revision.
	c.request.Exact, c.request.Adopt = true, c.Cluster != nil && (c.Record == nil || c.Record.Applied == nil)
	c.setStates(o, rendered)
	return c.prepare(ctx)
}

// checkIdentity refuses inputs that give another cluster than the one that they are for.
func (c *Change) checkIdentity(rendered Rendered) error {
	switch cluster := clusterIn(rendered.Objects()); {
	case cluster == nil:
		return errNoCluster
	case cluster.Key() != c.key():
		return fmt.Errorf("the inputs give cluster %s/%s, and not %s/%s", cluster.GetNamespace(), cluster.GetName(), c.Namespace, c.Name)
	}
	return nil
}
