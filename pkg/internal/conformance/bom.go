package conformance

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A member is one provider of a BOM, fetched.
type member struct {
	bundle      *resolve.Bundle
	inspection  *render.Inspection
	crds        []*kinds.Definition
	contract    string
	contractErr error
}

// fetchMember returns what it has read even with an error: core's contract counts also if its components cannot be read.
func fetchMember(ctx context.Context, g *generate.Generator, provider *resolve.Provider) (member, error) {
	bundle, err := provider.Open(ctx)
	if err != nil {
		return member{}, err
	}
	files, err := bundle.Files(ctx, resolve.Remote)
	if err != nil {
		return member{}, err
	}
	m := member{bundle: bundle}
	m.contract, m.contractErr = layout.Contract(files, provider.Version)
	m.inspection, err = g.Inspector.Inspect(ctx, provider, resolve.Layer(provider.Values))
	if err != nil {
		return m, err
	}
	options := render.CRDOptions{FetchPolicy: resolve.Remote, Set: values.New(nil, nil, nil, g.Notify)}
	m.crds, err = g.CRDs.Definitions(ctx, provider, options)
	return m, err
}

// A Scope says which providers of a BOM are fetched and checked.
type Scope int

const (
	// FetchAll takes every provider.
	FetchAll Scope = iota
	// ForPush leaves out the built-in bundles on their own bases, which lcm's tests have checked. It takes a BOM
	// without core for a part of others, which supply the providers that it requires.
	ForPush
)

// isStock reports whether a provider is a built-in bundle on the base that this names.
func isStock(ctx context.Context, provider *resolve.Provider) bool {
	bundle, err := provider.Open(ctx)
	if err != nil || !bundle.IsBuiltin() {
		return false
	}
	return provider.Base == nil || provider.Base.Source == "" || bundle.Spec.Base != nil && bundle.Spec.Base.Source == provider.Base.Source
}

// CheckBOM fetches the providers, and checks that they work together.
func CheckBOM(ctx context.Context, g *generate.Generator, scope Scope) (*validate.Report, error) {
	bom := g.BOM
	members, errs := syncx.Each(syncx.Network, bom.Providers, func(provider *resolve.Provider) (member, error) {
		if scope == ForPush && isStock(ctx, provider) {
			return member{}, nil
		}
		return fetchMember(ctx, g, provider)
	})
	var findings []validate.Finding
	add := func(provider *resolve.Provider, rule, problem, fix string) {
		findings = append(findings, validate.Finding{Level: validate.Error, Rule: rule, Object: provider.Name, Place: provider.Origin,
			Message: strings.TrimPrefix(problem, provider.Name+": "), Fix: fix})
	}
	core := ""
	if index := slices.Index(bom.Providers, bom.Get(label.CoreName)); index >= 0 {
		core = members[index].contract
	} else {
		findings = append(findings, validate.Finding{Level: validate.Warning, Rule: "contract", Place: bom.Source,
			Message: "the BOM has no cluster-api, so contracts were not compared", Fix: "add cluster-api, or include builtin"})
	}
	owners, inspections := map[schema.GroupKind]string{}, map[*resolve.Provider]*render.Inspection{}
	for i, provider := range bom.Providers {
		m := members[i]
		if errs[i] != nil {
			add(provider, "resolves", message.ForCommandLine(errs[i]), "correct the entry")
			continue
		}
		if m.bundle == nil {
			continue
		}
		inspections[provider] = m.inspection
		findings = append(findings, checkMember(ctx, g, m.inspection)...)
		switch kind := provider.Type(); {
		case kind == label.CertManager || kind == label.Overlay:
		case g.Adapter.Owns(m.bundle) && m.crds == nil: // another tool may have plans for a service that installs itself
		case m.contractErr != nil:
			add(provider, "contract", message.ForCommandLine(m.contractErr), "correct the version, or the bundle's metadata.yaml")
		case core != "" && !layout.Accepts(core, m.contract):
			add(provider, "contract", fmt.Sprintf("core's contract %s does not take %s", core, m.contract),
				"choose another version of one of them")
		}
		for _, unmet := range m.bundle.Unmet(bom.VersionOf) {
			if scope != ForPush || unmet.Present != "" || bom.Get(label.CoreName) != nil {
				add(provider, "requires", unmet.String(), "add or change the required provider")
			}
		}
		for _, name := range m.bundle.Spec.Prerequisites {
			if bom.Get(name) == nil {
				findings = append(findings, validate.Finding{
					Level: validate.Warning, Rule: "requires", Object: provider.Name, Place: provider.Origin,
					Message: "it needs " + name + " installed first, which the BOM lacks", Fix: "add it, or install it by other means",
				})
			}
		}
		for _, crd := range m.crds {
			if other := owners[crd.GroupKind]; other != "" {
				add(provider, "crd-owner", fmt.Sprintf("%s also defines the CRD %s", other, crd.Name), "keep one of the two")
			}
			owners[crd.GroupKind] = provider.Name
		}
	}
	return validate.NewReport(slices.Concat(findings, checkReleases(bom), checkValues(g, inspections)), validate.On, g.Notify), ctx.Err()
}

// checkMember applies those rules of a bundle's check that say whether it does what its author meant.
func checkMember(ctx context.Context, g *generate.Generator, inspection *render.Inspection) (findings []validate.Finding) {
	s := &subject{Inspection: inspection, kind: inspection.Bundle.Type()}
	for _, rule := range fileRules {
		rule.check(s, reporter{rule: rule, findings: &findings})
	}
	if s.kind == label.Overlay {
		findings = append(findings, overlayTrial{g: g, overlay: inspection, mayFetch: true}.run(ctx)...)
	}
	return waive(inspection.Bundle.Spec.Waivers, findings)
}
