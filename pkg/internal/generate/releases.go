package generate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// stacks returns the control plane providers whose releases may differ, with kubeadm first.
func (g *Generator) stacks() []string {
	if len(g.BOM.Releases) == 0 {
		return nil
	}
	names := resolve.Names(g.BOM.OfType(label.ControlPlane))
	for _, release := range g.BOM.Releases {
		names = append(names, g.BOM.ControlPlanesOf(release)...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == label.KubeadmControlPlane })
	return append([]string{label.KubeadmControlPlane}, slices.Compact(slices.Sorted(slices.Values(names)))...)
}

// releasesFor returns the releases for the control plane that a request gives. Only a rendering shows which that is, and a
// rendering may need a release's values, so each stack's are tried until one renders.
func (g *Generator) releasesFor(ctx context.Context, request render.Request) resolve.Releases {
	stacks := g.stacks()
	if len(stacks) < 2 {
		return g.BOM.Releases
	}
	quiet, set := g.quiet(), request.Set
	var fitting []string
	for _, stack := range stacks {
		request.Set = set.Quiet()
		if quiet.useBOM(ctx, request.Set, request.Provider, g.BOM.ReleasesFor(stack)) != nil {
			continue
		}
		plan, _ := request.Set.Given(values.Plan)
		request.Plan = plan.Text
		if cluster, err := quiet.Clusters.Render(ctx, request); err == nil {
			return g.releasesOf(ctx, request.Provider, controlPlaneIn(cluster.Objects))
		}
		fitting = append(fitting, stack)
	}
	// The real rendering will say what is wrong.
	fitting = slices.DeleteFunc(fitting, func(stack string) bool { return len(g.BOM.ReleasesFor(stack)) == 0 })
	if len(fitting) == 0 {
		return g.BOM.Releases
	}
	return g.BOM.ReleasesFor(fitting[0])
}

// A controlPlane is what decides a cluster's releases.
type controlPlane struct {
	kind        schema.GroupKind
	hasMachines bool
}

func controlPlaneIn(objects []*manifest.Object) controlPlane {
	cluster, index := contract.ClusterIn(objects), manifest.NewIndex(objects)
	if cluster == nil {
		return controlPlane{}
	}
	if class := index[contract.ReferenceFor(cluster, contract.ClassRole).Key]; class != nil {
		template, hasMachines := contract.ControlPlaneOfClass(class)
		return controlPlane{template.GroupKind, hasMachines}
	}
	key := contract.ControlPlaneOf(cluster)
	return controlPlane{key.GroupKind, !contract.IsManaged(index[key])}
}

// releasesOf returns those of the provider that defines a control plane's kind. A managed one without any has kubeadm's.
func (g *Generator) releasesOf(ctx context.Context, infrastructure *resolve.Provider, plane controlPlane) resolve.Releases {
	usual := g.BOM.ReleasesFor(label.KubeadmControlPlane)
	if len(g.stacks()) < 2 || plane.kind.Empty() || strings.HasPrefix(plane.kind.Kind, "Kubeadm") {
		return usual
	}
	// Validation reports a provider that cannot be had.
	options := render.CRDOptions{Selected: infrastructure, FetchPolicy: resolve.Remote, Set: values.New(nil, nil, nil, g.Notify)}
	found, _ := g.CRDs.Searcher(ctx, options)(plane.kind)
	provider := found.Provider
	for _, stack := range g.stacks() {
		if provider == "" && strings.HasPrefix(strings.ToLower(plane.kind.Kind), label.Short(stack)) {
			provider = stack
		}
	}
	if own := g.BOM.ReleasesFor(provider); len(own) > 0 || provider != "" && plane.hasMachines {
		return own
	}
	return usual
}

// FullVersion returns the version of the release that a version means for a control plane, which may be nil. That is the
// version itself if the BOM has no releases for it.
func (g *Generator) FullVersion(ctx context.Context, version string, of *manifest.Object) (string, error) {
	var plane controlPlane
	if of != nil {
		plane = controlPlane{of.GroupKind(), !contract.IsManaged(of)}
	}
	release, err := g.releasesOf(ctx, nil, plane).Find(version)
	if release == nil {
		return version, err
	}
	return release.Version, nil
}

// holdToRelease makes the control plane's version that of the cluster's release. A template may add a v or a suffix to the
// variable, so it is then rendered again without those. One that takes the version from elsewhere must name a release there.
func (g *Generator) holdToRelease(ctx context.Context, cluster Cluster, releases resolve.Releases) (_ Cluster, err error) {
	set, planned := cluster.Request.Set, contract.VersionIn(cluster.Objects)
	release, _ := set.Given(values.KubernetesVersion)
	prefix, suffix, usesRelease := strings.Cut(planned, release.Text)
	bare := release.Text
	if prefix == "v" {
		bare = strings.TrimPrefix(bare, "v")
	}
	if strings.HasPrefix(suffix, "+") {
		bare, _, _ = strings.Cut(bare, "+")
	}
	switch other, _, _ := strings.Cut(planned, "-"); {
	case !usesRelease && contract.IsKubernetes(planned):
		if _, err := releases.Find(other); err != nil {
			return cluster, fmt.Errorf("the plan gives the version %s, and not from %s: %w", planned, values.KubernetesVersion, err)
		}
		if !strings.Contains(release.Text, strings.TrimPrefix(other, "v")) && release.Source != values.FromBOM {
			g.Notify.Warnf("the plan gives the version %s, and not that of %s", planned, values.KubernetesVersion)
		}
	case usesRelease && bare != release.Text:
		set.Fix(values.KubernetesVersion, bare)
		cluster.Cluster, err = g.Clusters.Render(ctx, cluster.Request)
		set.Fix(values.KubernetesVersion, release.Text)
		if err == nil && strings.Contains(release.Text, "+") {
			contract.ReplaceVersion(cluster.Objects, release.Text)
		}
	}
	return cluster, err
}

// addVersion gives the version of a release, or the user's, to a managed control plane whose plan does not read it. An upstream
// release that the BOM lists as it is keeps clusterctl's output, unless the BOM has releases.
func (g *Generator) addVersion(ctx context.Context, cluster Cluster) error {
	holder, path := contract.VersionHolder(cluster.Objects)
	if !contract.IsManaged(holder) || holder.Text(path...) != "" {
		return nil
	}
	bundle, err := cluster.Request.Provider.Open(ctx)
	if err != nil || len(g.BOM.Releases) == 0 && bundle.BaseRequest == nil {
		return err
	}
	options := render.CRDOptions{Selected: cluster.Request.Provider, FetchPolicy: resolve.Remote, Set: cluster.Request.Set}
	field, err := kinds.Finder(g.CRDs.Searcher(ctx, options).Find).Field(holder.GroupVersionKind(), path)
	if field.Type() != kinds.String {
		return err
	}
	if version, _ := cluster.Request.Set.Given(values.KubernetesVersion); version.Text != "" {
		contract.AddVersion(cluster.Objects, version.Text)
	}
	return nil
}
