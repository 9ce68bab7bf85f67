package lcm

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// UpgradeOptions give a cluster's new version, and what changes with it, such as the machines' image.
type UpgradeOptions struct {
	ClusterRef
	// KubernetesVersion defaults to the one in Values' files or flags, else to the cluster's own.
	KubernetesVersion string
	// Values and Overlays go over those with which lcm created the cluster. For another cluster, overlays
	// see its live objects, and values need Infrastructure and Plan.
	Values               Values
	Overlays             []string
	MemoryOverlays       []Overlay
	Infrastructure, Plan string
	Validation           Validation
	// Wait returns only when all machines are replaced. Timeout defaults to 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// UpgradeCluster moves a cluster by at most one minor version. It moves the workers only when the
// control plane runs the new version, and a repeated call finishes an interrupted one.
func (c *Client) UpgradeCluster(ctx context.Context, options UpgradeOptions) error {
	given := ClusterOptions{
		Name: options.Name, KubernetesVersion: options.KubernetesVersion, Infrastructure: options.Infrastructure, Plan: options.Plan,
		Values: options.Values, Overlays: options.Overlays, MemoryOverlays: options.MemoryOverlays, Validation: options.Validation,
	}
	_, err := withBOM(ctx, c, given.load, func(call *call, g *generate.Generator) (struct{}, error) {
		return struct{}{}, options.run(ctx, g, call.inputs)
	})
	return err
}

func (options UpgradeOptions) run(ctx context.Context, g *generate.Generator, inputs generate.Inputs) error {
	cluster, err := options.open(ctx, g.Notify)
	if err != nil {
		return err
	}
	version := cluster.Version()
	if given, isGiven := inputs.Set(g.Notify).Given(values.KubernetesVersion); isGiven {
		version = "v" + strings.TrimPrefix(given.Text, "v")
		if _, err := label.ParseVersion(given.Text); err != nil {
			return err
		}
	}
	if err := cluster.CheckUpgrade(version); err != nil {
		return err
	}
	fixed := values.One(values.KubernetesVersion, version, "--kubernetes-version")
	fixed.Put(values.Namespace, cluster.GetNamespace(), "--namespace")
	revision, kept, err := cluster.Revise(ctx, workload.Upgrade{
		Values: inputs.Under(fixed), Overlays: inputs.Overlays, HasValues: options.Values.given(),
		Generate: func(given values.Sources, overlays []*yttplan.Overlay) (workload.Rendered, error) {
			return withRecord(g.Cluster(ctx, generate.Inputs{Sources: given, Overlays: overlays}, validate.Mode(options.Validation)))
		},
		Replay: func(given values.Sources, overlays []*yttplan.Overlay) (workload.Rendered, error) {
			return withRecord(g.Render(ctx, given.Set(g.Notify), overlays))
		},
		Overlay: func(objects []*manifest.Object, set *values.Set) ([]*manifest.Object, error) {
			return g.Clusters.Overlay(ctx, objects, set, inputs.Overlays)
		},
	})
	if err != nil {
		return err
	}
	deadline := time.Now().Add(cmp.Or(options.Timeout, clusterTimeout))
	if err = cluster.Upgrade(ctx, version, revision, kept, deadline); err == nil && kept != nil {
		err = cluster.Keep(ctx, kept.Pending)
	}
	if err != nil {
		return err
	}
	g.Notify.Stepf("Cluster %s is being upgraded to %s.", cluster.GetName(), version)
	if !options.Wait {
		return nil
	}
	return cluster.AwaitUpgrade(ctx, version, deadline)
}
