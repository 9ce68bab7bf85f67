package apply

import (
	"cmp"
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Upgrade plans to put the given inputs and today's BOM over a cluster's stored inputs. What others changed stays.
func Upgrade(ctx context.Context, cluster *workload.Cluster, o Options) (*Change, error) {
	s, err := openRecord(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if other := o.Values.Flags[values.Namespace]; other != nil && other.Text != s.Namespace {
		return nil, fmt.Errorf("%s is another namespace than that of cluster %s, which cannot move", other.Text, s.Name)
	}
	hasArguments := o.givesMoreThan(values.ClusterName)
	version, err := o.givenVersion(s)
	if err != nil {
		return nil, err
	}
	fixed := values.One(values.Namespace, s.Namespace, values.Flag("--namespace"))
	if version != "" {
		fixed.Put(values.KubernetesVersion, version, values.Flag("--kubernetes-version"))
	} else if stored := s.storedVersion(); stored != "" {
		// A newer plan's default must not move the cluster.
		fixed.Put(values.KubernetesVersion, stored, values.Stored)
	}
	o.Values = o.Values.Under(fixed)
	if s.Record == nil {
		return s.upgradeForeign(ctx, o, version)
	}
	return s.upgradeOwn(ctx, o, version, hasArguments)
}

// givesMoreThan reports whether a call gives, or drops, any input other than some values.
func (o Options) givesMoreThan(names ...string) bool {
	given := o.Values.Flags.Over(o.Values.Files)
	for _, name := range names {
		delete(given, name)
	}
	return len(given)+len(o.Overlays)+len(o.Unset)+len(o.RemoveOverlays) > 0
}

// givenVersion returns the release of Kubernetes that the call names, or "".
func (o Options) givenVersion(s subject) (string, error) {
	given, isGiven := o.Values.Set(s.Client.Notify).Given(values.KubernetesVersion)
	if !isGiven {
		return "", nil
	}
	full, err := o.FullVersion(given.Text, s.Cluster.ControlPlane)
	if err == nil {
		_, err = label.ParseVersion(full)
	}
	return label.WithV(full), err
}

func (s subject) upgradeOwn(ctx context.Context, o Options, version string, hasArguments bool) (*Change, error) {
	inputs, err := o.over(s.Record.Latest(), s.Client.Notify)
	if err != nil {
		return nil, err
	}
	rendered, err := s.renderAtVersion(o, inputs, version)
	if err != nil {
		return nil, err
	}
	if err := s.checkRendered(rendered); err != nil {
		return nil, err
	}
	c := s.upgradeChange(o, inputs, rendered, version != "")
	// With only a name, what the call asks for is the BOM's changes.
	c.ownImpact = c.wholeImpact
	if hasArguments {
		c.ownImpact = c.impactOver(func() *Change {
			replayed := s.replay(o)
			if replayed.Revision == nil {
				return nil
			}
			setVersion(replayed.Objects(), cmp.Or(contract.VersionIn(s.Record.Applied.Objects()), s.Cluster.Version()))
			return s.upgradeChange(Options{Renderer: o.Renderer}, Inputs{}, replayed, false)
		})
	}
	if err := c.prepareUpgrade(ctx, version); err != nil {
		return nil, err
	}
	c.checkBundles(o)
	return c, nil
}

// upgradeChange returns the change, yet to be planned, that carries a rendering to the cluster.
func (s subject) upgradeChange(o Options, inputs Inputs, rendered Rendered, versionGiven bool) *Change {
	s.versionPools(rendered.Objects())
	// An upgrade's values file may well repeat the size at which the cluster began.
	counts, scaled := s.counts(rendered, "", func(value values.Value) bool { return value.Source.IsCommandLine() })
	history := s.history(o)
	deliverSecrets(history, rendered.Revision)
	target := plan.Target{
		Desired: rendered.Objects(), Traits: rendered.Traits, Counts: counts,
		VersionGiven: versionGiven, GivenAgain: o.givenAgain(inputs, rendered.Objects()),
	}
	request := plan.Upgrade(history, target, o.Allow.Allow)
	return &Change{subject: s, Next: rendered.Revision, scaled: scaled, expand: o.Expand, request: request}
}

// prepareUpgrade is prepare, and takes the workers that were added by hand along to a version that the call names.
func (c *Change) prepareUpgrade(ctx context.Context, given string) error {
	if given != "" {
		version := cmp.Or(contract.VersionIn(c.request.Desired), given)
		c.request = c.request.WithWorkersAt(version, c.Cluster.OwnWorkers())
		if err := c.Cluster.CheckUpgrade(version, c.chainsUpgrades(ctx)); err != nil {
			return err
		}
	}
	return c.prepare(ctx)
}
