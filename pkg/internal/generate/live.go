package generate

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
	"github.com/capi-lcm/lcm/pkg/internal/validate/policy"
)

// These checks are for objects that were read from a server, and that no plan has rendered.

// Topologies returns what core makes from each topology among some objects, where that can be known offline.
func (g *Generator) Topologies(ctx context.Context, objects []*manifest.Object) map[manifest.Key][]*manifest.Object {
	set := values.Sources{}.Set(g.Notify)
	crds := g.CRDs.Searcher(ctx, render.CRDOptions{FetchPolicy: resolve.Cached, Set: set, Lenient: true})
	return g.validator.Topologies(ctx, objects, crds)
}

// EnforcePolicies judges a change of some objects by the BOM's policies alone. stored are the cluster's values, and
// bundles names those that it was made with. A violation that the change leaves as it was, in another object, does not count.
func (g *Generator) EnforcePolicies(
	ctx context.Context, before, after []*manifest.Object, stored values.Layer, bundles []string, mode validate.Mode,
) error {
	set := values.Sources{Files: stored}.Set(g.Notify)
	set.SetDefaults(g.BOM.ValuesFor(nil))
	var known []string
	for _, name := range bundles {
		if g.BOM.Get(name) == nil {
			g.Notify.Warnf("the cluster was made with %s, which this BOM lacks, so its policies were not checked", name)
			continue
		}
		known = append(known, name)
	}
	request := validate.Request{
		Objects: before,
		CRDs:    g.CRDs.Searcher(ctx, render.CRDOptions{FetchPolicy: crdPolicy(mode, resolve.Cached), Set: set, Lenient: true}),
		Policies: func(providers []string) ([]*policy.Policy, error) {
			return g.policiesFor(ctx, slices.Concat(providers, known))
		},
	}
	earlier, err := g.validator.Manifest(ctx, request)
	if err != nil {
		return err
	}
	// `apply` judges a manifest as a new one, so a policy for creations holds here too.
	request.Objects = after
	result, err := g.validator.Manifest(ctx, request)
	if err != nil {
		return err
	}
	request.Old = before
	asUpdate, err := g.validator.Manifest(ctx, request)
	if err != nil {
		return err
	}
	for _, finding := range asUpdate.Findings {
		if !slices.Contains(result.Findings, finding) {
			result.Findings = append(result.Findings, finding)
		}
	}
	isChanged := map[string]bool{}
	for _, change := range diff.Objects(slices.Concat(before, earlier.Expanded), slices.Concat(after, result.Expanded), g.Notify) {
		isChanged[change.Key.String()] = true
	}
	findings := slices.DeleteFunc(result.Findings, func(finding validate.Finding) bool {
		return finding.Rule != validate.RulePolicy || !isChanged[finding.Object] && slices.Contains(earlier.Findings, finding)
	})
	return validate.NewReport(findings, mode, g.Notify).Enforce(g.Notify)
}
