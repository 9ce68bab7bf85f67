package render

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/catalog"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/pass"
	"github.com/capi-lcm/lcm/pkg/internal/subst"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
	"github.com/capi-lcm/lcm/pkg/internal/values"
)

// prepareDefinition is preparePlan for one of Tanzu's TemplateDefinitions.
func (b *build) prepareDefinition(ctx context.Context) error {
	bundle := b.plan.bundle
	opened, err := b.definitions.Get(fileKey{bundle: bundle, name: b.plan.Definition}, func() (*tkg.Plan, error) {
		return tkg.Open(b.Fetcher, b.plan.files, bundle.Name, b.plan.Plan)
	})
	if err != nil {
		return bundle.Wrap(err)
	}
	b.fix(true)
	cluster, err := opened.Bind(ctx, b.lookup)
	if err != nil {
		return bundle.Wrap(err)
	}
	b.variables, b.problems = append(b.variables, cluster.Variables...), append(b.problems, cluster.Problems())
	for _, variable := range cluster.Variables {
		if value, isSet := cluster.Value(variable.Name); isSet {
			b.inherit(variable.Name, pass.Untyped(value))
		}
	}
	b.base = func(subst.Inputs) ([]*manifest.Object, error) {
		objects, err := cluster.Render(ctx, b.Runner)
		return objects, bundle.Wrap(err)
	}
	b.finish, b.result.FromTKG = cluster.Unfilled, true
	return nil
}

// decoding returns a lookup that reads Tanzu's <encoded:…>, for the components of its providers.
func (s *scope) decoding(bundle *catalog.Bundle, template *subst.Template, lookup subst.Lookup) subst.Lookup {
	if !tkg.Is(bundle.Own) {
		return lookup
	}
	decoded := map[string]values.Value{}
	for _, variable := range template.Variables() {
		if value, isSet := lookup(variable.Name); isSet {
			var err error
			if decoded[variable.Name], err = tkg.Decode(value, s.Notify); err != nil {
				s.problems = append(s.problems, err)
			}
		}
	}
	return func(name string) (values.Value, bool) {
		value, isSet := decoded[name]
		return value, isSet
	}
}
