package generate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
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
		defer g.prepareChecks(ctx, in.Set(g.Notify))()
	}
	cluster, err := g.Render(ctx, in.Set(g.Notify), in.Overlays)
	if err != nil {
		return cluster, err
	}
	_, err = g.accept(ctx, cluster, mode)
	cluster.Request.Set.WarnUnused(g.Strays(ctx, cluster.Request.Set, cluster.Request.Provider))
	return cluster, err
}

// prepareChecks loads what validation will need, while the cluster is rendered. It returns what waits for its end.
// Any fault shows again when validation asks for the same.
func (g *Generator) prepareChecks(ctx context.Context, set *values.Set) (wait func()) {
	var loading sync.WaitGroup
	set.SetDefaults(g.BOM.ValuesFor(nil))
	provider, err := g.infrastructure(set)
	if err != nil {
		return loading.Wait
	}
	loading.Go(func() { g.CRDs.Preload(ctx, provider) })
	loading.Go(func() {
		validate.Prepare()
		if bundle, err := provider.Open(ctx); err == nil {
			policies, _ := g.Policies(ctx, bundle)
			policy.Prepare(policies)
		}
	})
	return loading.Wait
}

// Render renders one cluster, without validating it.
func (g *Generator) Render(ctx context.Context, set *values.Set, overlays []*yttplan.Overlay) (Cluster, error) {
	request, err := g.request(set, overlays)
	if err != nil {
		return Cluster{}, err
	}
	name, _ := set.Lookup(values.ClusterName)
	if name.Text == "" {
		return Cluster{}, ErrNoClusterName
	}
	if problems := validation.IsDNS1123Subdomain(name.Text); len(problems) > 0 {
		return Cluster{}, fmt.Errorf("cluster name %q is invalid: %s", name.Text, strings.Join(problems, "; "))
	}
	rendered, err := g.Clusters.Render(ctx, request)
	if err == nil {
		g.pullFromCopy(rendered.Objects)
	}
	return Cluster{Cluster: rendered, Request: request}, err
}

// ClusterVariables lists the variables of a cluster's plan and overlays.
func (g *Generator) ClusterVariables(ctx context.Context, in Inputs) ([]values.Variable, error) {
	request, err := g.request(in.Set(g.Notify), in.Overlays)
	if err != nil {
		return nil, err
	}
	variables, err := g.Clusters.Variables(ctx, request)
	if err == nil {
		showBOMDefaults(variables, request.Set)
		request.Set.WarnUnused(g.Strays(ctx, request.Set, request.Provider))
	}
	return variables, err
}

// request selects the provider and the plan that the values name, and adds the BOM's values.
func (g *Generator) request(set *values.Set, overlays []*yttplan.Overlay) (render.Request, error) {
	set.SetDefaults(g.BOM.ValuesFor(nil))
	provider, err := g.infrastructure(set)
	if err == nil {
		err = g.useBOM(set, provider)
	}
	plan, _ := set.Given(values.Plan)
	return render.Request{Provider: provider, Plan: plan.Text, Set: set, Overlays: overlays}, err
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
		return nil, fmt.Errorf("choose an infrastructure provider with -i or INFRASTRUCTURE_PROVIDER; the BOM has: %s",
			message.List(resolve.Names(providers)))
	}
	return providers[0], nil
}

// Validate returns the verdict on a rendered cluster, and what else the checks have learnt.
func (g *Generator) Validate(ctx context.Context, cluster Cluster, mode validate.Mode) (*validate.Report, validate.Result, error) {
	var findings []validate.Finding
	for _, warning := range cluster.Warnings {
		findings = append(findings, validate.Finding{Level: validate.Warning, Rule: validate.RuleOverlay, Message: warning})
	}
	findings = g.validator.Keep(findings)
	if mode == validate.Off {
		return validate.NewReport(findings, mode, g.Notify), validate.Result{}, nil
	}
	result, err := g.validator.Manifest(ctx, g.checkRequest(ctx, cluster, mode))
	for _, finding := range result.Findings {
		if cluster.Excuse != nil && finding.Level == validate.Error {
			if why := cluster.Excuse(finding.Field, finding.Message); why != "" {
				finding.Level, finding.Message = validate.Warning, finding.Message+"; "+why
			}
		}
		findings = append(findings, finding)
	}
	return validate.NewReport(findings, mode, g.Notify), result, err
}

func (g *Generator) checkRequest(ctx context.Context, cluster Cluster, mode validate.Mode) validate.Request {
	return validate.Request{
		Objects: cluster.Objects,
		CRDs: g.CRDs.Searcher(ctx, render.CRDOptions{
			Selected: cluster.Request.Provider, FetchPolicy: crdPolicy(mode, cluster.FetchPolicy), Set: cluster.Request.Set, Lenient: true,
		}),
		Policies: func(providers []string) ([]*policy.Policy, error) {
			return g.policiesOf(ctx, cluster.Bundles, providers)
		},
	}
}

// accept validates a cluster, and enforces the verdict.
func (g *Generator) accept(ctx context.Context, cluster Cluster, mode validate.Mode) (validate.Result, error) {
	report, result, err := g.Validate(ctx, cluster, mode)
	if err != nil {
		return result, err
	}
	return result, report.Enforce(g.Notify)
}

// Expand returns a cluster's manifest with the objects of its topology in the place of its ClusterClass and templates.
func (g *Generator) Expand(ctx context.Context, cluster Cluster) ([]*manifest.Object, error) {
	result, err := g.validator.Manifest(ctx, g.checkRequest(ctx, cluster, validate.On))
	if err != nil || len(result.Unexpanded) == 0 {
		return result.Expanded, err
	}
	if report := validate.NewReport(result.Findings, validate.On, g.Notify); !report.Passed {
		return nil, report.Enforce(g.Notify)
	}
	return nil, fmt.Errorf("%s cannot be expanded; that takes its ClusterClass and the class's templates in the manifest, "+
		"in the API versions that the class names", message.List(result.Unexpanded))
}
