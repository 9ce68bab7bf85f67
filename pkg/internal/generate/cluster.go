package generate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// ErrNoClusterName says that the values do not name the cluster.
var ErrNoClusterName = errors.New("the cluster has no name; pass NAME, or set CLUSTER_NAME")

// A Cluster is a rendered cluster with the request that gave it.
type Cluster struct {
	*render.Cluster
	Request render.Request
}

// Cluster renders and validates one cluster, and warns of the values that nothing read.
func (g *Generator) Cluster(ctx context.Context, in Inputs, mode validate.Mode) (Cluster, error) {
	if mode != validate.Off {
		wait := g.prepareChecks(ctx, in.Set(g.Notify))
		defer wait()
	}
	cluster, err := g.Render(ctx, in.Set(g.Notify), in.Overlays)
	if err != nil {
		return cluster, err
	}
	_, err = g.accept(ctx, cluster, mode)
	cluster.Request.Set.WarnUnused(g.UnusedValues(ctx, cluster.Request.Set, cluster.Request.Provider))
	return cluster, err
}

// Render renders one cluster, without validating it.
func (g *Generator) Render(ctx context.Context, set *values.Set, overlays []*yttplan.Overlay) (Cluster, error) {
	request, releases, err := g.request(ctx, set, overlays)
	if err != nil {
		return Cluster{}, err
	}
	name, _ := set.Lookup(values.ClusterName)
	if name.Text == "" {
		return Cluster{}, ErrNoClusterName
	}
	if problems := validation.IsDNS1123Subdomain(name.Text); len(problems) > 0 {
		err := fmt.Errorf("cluster name %q is invalid: %s", name.Text, strings.Join(problems, "; "))
		return Cluster{}, &values.BadError{Variable: values.ClusterName, Err: err}
	}
	rendered, err := g.Clusters.Render(ctx, request)
	if err == nil && g.dropRefusedDefaults(Cluster{Cluster: rendered, Request: request}) {
		rendered, err = g.Clusters.Render(ctx, request)
	}
	cluster := Cluster{Cluster: rendered, Request: request}
	if err == nil && len(releases) > 0 {
		cluster, err = g.holdToRelease(ctx, cluster, releases)
	}
	if err != nil {
		return cluster, err
	}
	g.redirectKubeadm(cluster.Objects)
	g.redirectCharts(cluster)
	return cluster, g.addVersion(ctx, cluster)
}

// ClusterVariables lists the variables of a cluster's plan and overlays.
func (g *Generator) ClusterVariables(ctx context.Context, in Inputs) ([]values.Variable, error) {
	request, _, err := g.request(ctx, in.Set(g.Notify), in.Overlays)
	if err != nil {
		return nil, err
	}
	variables, err := g.Clusters.Variables(ctx, request)
	if err == nil {
		showBOMDefaults(variables, request.Set)
		request.Set.WarnUnused(g.UnusedValues(ctx, request.Set, request.Provider))
	}
	return variables, err
}

// request selects the provider and the plan that the values name, and adds the BOM's values. It also returns the releases of which
// the cluster is to have one.
func (g *Generator) request(ctx context.Context, set *values.Set, overlays []*yttplan.Overlay) (render.Request, resolve.Releases, error) {
	set.SetDefaults(g.BOM.ValuesFor(nil))
	provider, err := g.infrastructure(set)
	request := render.Request{Provider: provider, Set: set, Overlays: overlays}
	if err != nil {
		return request, nil, err
	}
	releases := g.releasesFor(ctx, request)
	err = g.useBOM(ctx, set, provider, releases)
	plan, _ := set.Given(values.Plan)
	request.Plan = plan.Text
	return request, releases, err
}

func (g *Generator) infrastructure(set *values.Set) (*resolve.Provider, error) {
	if name, isSet := set.Given(values.Infrastructure); isSet {
		return g.BOM.Find(label.Infrastructure, name.Text)
	}
	if g.standIn != nil {
		return g.standIn, nil
	}
	providers := g.BOM.OfType(label.Infrastructure)
	if len(providers) != 1 {
		err := fmt.Errorf("no infrastructure provider is chosen (the BOM has: %s)", message.List(resolve.Names(providers)))
		return nil, message.WithHint(err, message.Hint{
			CommandLine: "choose an infrastructure provider with -i or INFRASTRUCTURE_PROVIDER",
			API:         "choose an infrastructure provider with Infrastructure or INFRASTRUCTURE_PROVIDER",
		})
	}
	return providers[0], nil
}
