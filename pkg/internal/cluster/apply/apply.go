package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Create plans a new cluster, or the rest of a creation that was cut short.
func Create(ctx context.Context, client *kube.Client, o Options) (*Change, error) {
	s, rendered, err := o.openRendered(ctx, client)
	if err != nil {
		return nil, err
	}
	if s.Cluster != nil && (s.Record == nil || s.Record.Applied != nil) {
		return nil, fmt.Errorf("cluster %s already exists in namespace %s; `lcm cluster apply` changes it", s.Name, s.Namespace)
	}
	return s.planExact(ctx, o, rendered)
}

// Apply plans to make a cluster what exactly the inputs give. It need not exist.
func Apply(ctx context.Context, client *kube.Client, o Options) (*Change, error) {
	if len(o.Unset)+len(o.RemoveOverlays) > 0 {
		return nil, message.WithHint(errors.New("only stored inputs can be dropped, and these are exact ones"),
			message.Hint{CommandLine: "pass --reuse-values", API: "set ReuseValues"})
	}
	s, rendered, err := o.openRendered(ctx, client)
	if err != nil {
		return nil, err
	}
	if s.Cluster != nil && s.Record == nil && !o.Allow.Adopt {
		return nil, message.WithHint(fmt.Errorf("lcm did not create cluster %s", s.Name), message.Hint{
			CommandLine: "to take it over, give the inputs that made it, and pass --adopt",
			API:         "to take it over, give the inputs that made it, and set Adopt",
		})
	}
	c, err := s.planExact(ctx, o, rendered)
	if err == nil {
		c.warnOfDropped()
	}
	return c, err
}

// OverStored is Apply with the given inputs over the stored ones.
func OverStored(ctx context.Context, client *kube.Client, o Options) (*Change, error) {
	set := o.Values.Set(client.Notify)
	name, _ := set.Given(values.ClusterName)
	namespace, _ := set.Given(values.Namespace)
	cluster, err := workload.Open(ctx, client, namespace.Text, name.Text)
	if err != nil {
		return nil, err
	}
	s, err := openOwn(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return s.planOverStored(ctx, o)
}

// openOwn is openRecord for an operation that needs the stored inputs.
func openOwn(ctx context.Context, cluster *workload.Cluster) (subject, error) {
	s, err := openRecord(ctx, cluster)
	if err == nil && s.Record == nil {
		err = noRecordError(s.Name)
	}
	return s, err
}

func noRecordError(cluster string) error {
	return message.WithHint(fmt.Errorf("lcm did not create cluster %s, so it has no stored inputs", cluster), adoptHint)
}

var adoptHint = message.Hint{CommandLine: "take it over with `lcm cluster apply --adopt`", API: "take it over with ApplyCluster and Adopt"}

// openRendered renders the inputs, and reads the cluster that they give.
func (o Options) openRendered(ctx context.Context, client *kube.Client) (subject, Rendered, error) {
	rendered, err := o.Generate(o.Inputs)
	if err != nil {
		return subject{}, rendered, err
	}
	cluster := contract.ClusterIn(rendered.Objects())
	if cluster == nil {
		return subject{}, rendered, errNoCluster
	}
	s, err := open(ctx, client, cluster.GetNamespace(), cluster.GetName())
	if err != nil || s.Record == nil {
		return s, rendered, err
	}
	// No user gives this value, so exact inputs would drop it, and with it what the cluster's own controllers need.
	if stored, isStored := s.Record.Latest().Values[values.SelfHosted]; isStored && rendered.Values[values.SelfHosted] != stored {
		o.Values = o.Values.Over(values.One(values.SelfHosted, stored.Text, values.Stored))
		rendered, err = o.Generate(o.Inputs)
	}
	return s, rendered, err
}

// SelfHosted returns the value that tells a plan that its cluster is to manage itself.
func SelfHosted() values.Layer { return values.One(values.SelfHosted, "true", values.Stored) }

var errNoCluster = errors.New("the plan holds no Cluster; choose another plan, or apply the output of `lcm cluster generate`")

func (s subject) planOverStored(ctx context.Context, o Options) (*Change, error) {
	inputs, err := o.over(s.Record.Latest(), s.Client.Notify)
	if err != nil {
		return nil, err
	}
	rendered, err := o.Generate(inputs)
	if err != nil {
		return nil, err
	}
	return s.planExact(ctx, o, rendered)
}

func (s subject) planExact(ctx context.Context, o Options, rendered Rendered) (*Change, error) {
	if err := s.checkRendered(rendered); err != nil {
		return nil, err
	}
	c := s.exactChange(o, rendered)
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	c.checkBundles(o)
	return c, c.findNamesakes(ctx, rendered.Set)
}

// exactChange returns the change, yet to be planned, that makes the cluster exactly a rendering.
func (s subject) exactChange(o Options, rendered Rendered) *Change {
	s.versionPools(rendered.Objects())
	counts, scaled := s.counts(rendered, o.resizedPool, func(value values.Value) bool { return value.Source != values.Stored })
	history := s.history(o)
	deliverSecrets(history, rendered.Revision)
	target := plan.Target{Desired: rendered.Objects(), Traits: rendered.Traits, Counts: counts}
	allow := o.Allow.Allow
	// A creation has only one option for both.
	allow.Edits = allow.Edits || s.Cluster == nil && allow.Shared
	return &Change{
		subject: s, Next: rendered.Revision, scaled: scaled, expand: o.Expand, usage: o.usage,
		request: plan.Apply(history, target, allow),
	}
}

// checkRendered refuses inputs that give another cluster than the one that they are for, and on a running cluster a
// value that the user named and nothing read.
func (s subject) checkRendered(rendered Rendered) error {
	switch cluster := contract.ClusterIn(rendered.Objects()); {
	case cluster == nil:
		return errNoCluster
	case cluster.Key() != s.key():
		return fmt.Errorf("the inputs give cluster %s/%s, and not %s/%s", cluster.GetNamespace(), cluster.GetName(), s.Namespace, s.Name)
	case s.Cluster == nil:
		return nil
	}
	// An unset shell variable gives an empty text, for which the default would delete machines or end the protection.
	for _, name := range []string{values.ControlPlaneCount, values.WorkerCount, values.DeletionProtection} {
		if value := rendered.Set.Used()[name]; value != nil && value.Source.IsCommandLine() && value.Text == "" {
			return fmt.Errorf("%s is given as an empty text; give it a value", name)
		}
	}
	return checkRead(rendered.Set)
}

// findNamesakes looks for the cluster that a user who has forgotten the namespace may have meant.
func (c *Change) findNamesakes(ctx context.Context, set *values.Set) error {
	namespace := set.Used()[values.Namespace]
	if c.Cluster != nil || c.Record != nil || namespace != nil && namespace.Source != values.Default {
		return nil
	}
	clusters, err := c.Client.ListPermitted(ctx, kinds.Cluster, "", "")
	for _, cluster := range clusters {
		if cluster.GetName() == c.Name {
			c.namesakes = append(c.namesakes, cluster.GetNamespace())
		}
	}
	return err
}
