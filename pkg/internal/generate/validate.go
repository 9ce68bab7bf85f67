package generate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// prepareChecks loads what validation will need, while the cluster is rendered. wait returns once that has ended.
// It ignores errors, which show again when validation loads the same things.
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

// Validate returns the verdict on a rendered cluster, and what else the checks have learnt.
func (g *Generator) Validate(ctx context.Context, cluster Cluster, mode validate.Mode) (*validate.Report, validate.Result, error) {
	defer g.Notify.Debugf(time.Now(), "validation pass: %s", cluster.Name)
	var findings []validate.Finding
	for _, warning := range cluster.Warnings {
		findings = append(findings, validate.Finding{Level: validate.Warning, Rule: validate.RuleOverlay, Message: warning})
	}
	findings = g.validator.Keep(append(findings, cluster.refused()...))
	if mode == validate.Off {
		return validate.NewReport(findings, mode, g.Notify), validate.Result{}, nil
	}
	findings = append(findings, g.validator.Keep(validate.APIServerFlags(contract.VersionIn(cluster.Objects), cluster.APIServerFlags))...)
	ofAddons, err := g.checkAddons(ctx, cluster.Addons)
	if err != nil {
		return validate.NewReport(findings, mode, g.Notify), validate.Result{}, err
	}
	result, err := g.validator.Manifest(ctx, g.checkRequest(ctx, cluster, mode))
	findings = append(findings, ofAddons...)
	for _, finding := range result.Findings {
		if finding.Rule == validate.RuleFeature {
			finding = cluster.nameFeature(finding)
		}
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
		Objects: cluster.Objects, Core: g.BOM.VersionOf(label.CoreName),
		CRDs: g.CRDs.Searcher(ctx, render.CRDOptions{
			Selected: cluster.Request.Provider, FetchPolicy: crdPolicy(mode, cluster.FetchPolicy), Set: cluster.Request.Set, Lenient: true,
		}),
		Policies: func(providers []string) ([]*policy.Policy, error) {
			overlays, err := g.Clusters.OverlayBundles(ctx, cluster.Request.Provider.Name)
			if err != nil {
				return nil, err
			}
			return g.policiesOf(ctx, append(overlays, cluster.Bundles[0]), providers)
		},
		Traits: func(providers []string) (contract.Traits, error) { return g.traitsOf(ctx, cluster.Bundles, providers) },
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

// crdPolicy returns the fetch policy for the CRDs in a base, given the policy that rendering used.
func crdPolicy(mode validate.Mode, rendered resolve.FetchPolicy) resolve.FetchPolicy {
	if mode == validate.Strict {
		return resolve.Remote
	}
	return max(rendered, resolve.Cached)
}

// SchemaErrors returns what an API server with a CRD would refuse in one object.
func (g *Generator) SchemaErrors(ctx context.Context, object *manifest.Object, definition *kinds.Definition) []validate.Finding {
	crds := func(schema.GroupKind) (kinds.Search, error) { return kinds.Search{Definition: definition}, nil }
	// This search cannot fail, and the caller sees an interruption in its context.
	findings, _ := g.validator.Objects(ctx, []*manifest.Object{object}, crds)
	return findings
}
