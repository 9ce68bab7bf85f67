package generate

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// Revision returns a rendered cluster in the form in which it is applied and stored.
func (g *Generator) Revision(cluster Cluster) (apply.Rendered, error) {
	set := cluster.Request.Set
	overlays, err := g.Clusters.TrimOverlays(cluster.Request.Overlays)
	if err != nil {
		return apply.Rendered{}, err
	}
	revision, err := state.NewRevision(cluster.Bundles, cluster.Plan, set, overlays, cluster.Objects)
	return apply.Rendered{Revision: revision, Set: set}, err
}

// Renderer returns what a change of a running cluster renders with. check judges the chosen provider.
func (g *Generator) Renderer(ctx context.Context, mode validate.Mode, check func(*resolve.Provider) error) apply.Renderer {
	return apply.Renderer{
		FullVersion: g.FullVersion,
		Generate: func(in apply.Inputs) (apply.Rendered, error) {
			cluster, err := g.Cluster(ctx, Inputs{Sources: in.Values, Overlays: in.Overlays}, mode)
			if err == nil {
				err = check(cluster.Request.Provider)
			}
			if err != nil {
				return apply.Rendered{}, err
			}
			return g.Revision(cluster)
		},
		Replay: func(in apply.Inputs) (apply.Rendered, error) {
			cluster, err := g.Render(ctx, in.Values.Set(g.Notify), in.Overlays)
			if err != nil {
				return apply.Rendered{}, err
			}
			return g.Revision(cluster)
		},
		Overlay: func(objects []*manifest.Object, set *values.Set, overlays []*yttplan.Overlay) ([]*manifest.Object, error) {
			return g.Clusters.Overlay(ctx, objects, set, overlays)
		},
	}
}
