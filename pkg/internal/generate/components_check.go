package generate

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/component"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// acceptComponents enforces the API server's verdict on components, and that of the policies. Compiling the rules of every CRD
// takes seconds, so one that is as its vendor published it is validated only in the strict mode.
func (g *Generator) acceptComponents(ctx context.Context, set *values.Set, components []*component.Component, mode validate.Mode) error {
	if mode == validate.Off {
		return nil
	}
	var all []validate.Finding
	for _, c := range components {
		objects := slices.DeleteFunc(slices.Clone(c.Objects), func(object *manifest.Object) bool {
			return mode != validate.Strict && object.GroupKind() == kinds.CRD && object.Overlay == "" && len(object.Slots) == 0
		})
		crds := g.componentCRDs(ctx, c.Bundle.Provider, set)
		findings, err := g.validator.Objects(ctx, objects, crds)
		if err != nil {
			return err
		}
		for _, finding := range findings {
			// Pipelines generate with placeholders for credentials, and a vendor may use the fields of a newer Kubernetes.
			isNew := finding.Rule == validate.RuleUnknownField && finding.Cause == "" && finding.Nearest == ""
			if finding.Level != validate.Error {
				continue
			}
			if finding.FromVariable() || isNew {
				finding.Level = validate.Warning
			}
			all = append(all, finding)
		}
		policies, err := g.policiesFor(ctx, []string{c.Bundle.Name})
		if err != nil {
			return err
		}
		violations, err := g.validator.Violations(ctx, c.Objects, crds, policies)
		if err != nil {
			return err
		}
		all = append(all, violations...)
	}
	return validate.NewReport(all, mode, g.Notify).Enforce(g.Notify)
}

func (g *Generator) componentCRDs(ctx context.Context, provider *resolve.Provider, set *values.Set) kinds.Searcher {
	return g.CRDs.Searcher(ctx, render.CRDOptions{Selected: provider, FetchPolicy: resolve.Cached, Set: set, Lenient: true})
}

// ComponentErrors returns what an API server would refuse in an inspected bundle's components, with the bundle's own overlays.
// It leaves out what a value of the user's decides.
func (g *Generator) ComponentErrors(ctx context.Context, inspection *render.Inspection, given values.Layer) ([]validate.Finding, error) {
	objects := g.Inspector.OverlaidComponents(ctx, inspection, given)
	return g.componentErrors(ctx, inspection.Bundle.Provider, objects, values.New(given, nil, nil, g.Notify))
}

func (g *Generator) componentErrors(ctx context.Context, provider *resolve.Provider, objects []*manifest.Object, set *values.Set,
) ([]validate.Finding, error) {
	findings, err := g.validator.Objects(ctx, objects, g.componentCRDs(ctx, provider, set))
	return slices.DeleteFunc(findings, func(finding validate.Finding) bool {
		return finding.Level != validate.Error || finding.FromVariable() || strings.Contains(finding.Field+finding.Message, "${")
	}), err
}

// CheckOverlaid refuses components of which an overlay has made an object invalid.
func (g *Generator) CheckOverlaid(ctx context.Context, set *values.Set, components []*component.Component) error {
	var all []validate.Finding
	for _, c := range components {
		objects := slices.DeleteFunc(slices.Clone(c.Objects), func(object *manifest.Object) bool { return object.Overlay == "" })
		findings, err := g.componentErrors(ctx, c.Bundle.Provider, objects, set)
		if err != nil {
			return err
		}
		all = append(all, findings...)
	}
	return validate.NewReport(all, validate.On, g.Notify).Enforce(g.Notify)
}
