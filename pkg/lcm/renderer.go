package lcm

import (
	"context"
	"errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// renderer returns what a change of a running cluster needs of the BOM. It refuses a provider that the management cluster lacks.
func renderer(ctx context.Context, g *generate.Generator, client *kube.Client, validation Validation) apply.Renderer {
	return apply.Renderer{
		VersionOf: g.BOM.VersionOf,
		FullVersion: func(version string, controlPlane *manifest.Object) (string, error) {
			return g.FullVersion(ctx, version, controlPlane)
		},
		Generate: func(in apply.Inputs) (apply.Rendered, error) {
			cluster, err := g.Cluster(ctx, generate.Inputs{Sources: in.Values, Overlays: in.Overlays}, validate.Mode(validation))
			if err == nil {
				err = checkInstalled(ctx, client, cluster)
			}
			if err != nil {
				return apply.Rendered{}, err
			}
			return rendered(g, cluster)
		},
		Replay: func(in apply.Inputs) (apply.Rendered, error) {
			cluster, err := g.Render(ctx, in.Values.Set(g.Notify), in.Overlays)
			if err != nil {
				return apply.Rendered{}, err
			}
			return rendered(g, cluster)
		},
		Overlay: func(objects []*manifest.Object, set *values.Set, overlays []*yttplan.Overlay) ([]*manifest.Object, error) {
			return g.Clusters.Overlay(ctx, objects, set, overlays)
		},
		Expand: func(objects []*manifest.Object) map[manifest.Key][]*manifest.Object {
			return g.Topologies(ctx, objects)
		},
	}
}

// checkInstalled refuses a cluster whose provider is missing, or one that its overlay bundles need.
func checkInstalled(ctx context.Context, client *kube.Client, cluster generate.Cluster) error {
	err := management.CheckInstalled(ctx, client, cluster.Request.Provider.Name, cluster.Request.Provider.Version)
	for _, bundle := range cluster.Bundles[1:] {
		for _, name := range bundle.Spec.Prerequisites {
			err = errors.Join(err, management.CheckInstalled(ctx, client, name, ""))
		}
	}
	return err
}

// rendered returns a cluster in the form in which it is applied and stored.
func rendered(g *generate.Generator, cluster generate.Cluster) (apply.Rendered, error) {
	set := cluster.Request.Set
	overlays, err := g.Clusters.TrimOverlays(cluster.Request.Overlays)
	if err != nil {
		return apply.Rendered{}, err
	}
	revision, err := state.NewRevision(cluster.Bundles, cluster.Plan, set, overlays, cluster.Objects)
	if err != nil {
		return apply.Rendered{}, err
	}
	revision.Traits, revision.Note.BOM = cluster.Traits(), g.Notify.Redact(g.BOM.Source)
	return apply.Rendered{Revision: revision, Set: set}, nil
}

// inputsIn returns inputs with a default namespace.
func inputsIn(in generate.Inputs, namespace string) apply.Inputs {
	sources := in.Sources
	if sources.Files[values.Namespace] == nil {
		sources.Files = values.One(values.Namespace, namespace, values.Default).Over(sources.Files)
	}
	return apply.Inputs{Values: sources, Overlays: in.Overlays}
}
