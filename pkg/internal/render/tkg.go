package render

import (
	"context"
	"sync"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// prepareDefinition is preparePlan for one of Tanzu's TemplateDefinitions.
func (b *build) prepareDefinition(ctx context.Context) error {
	b.Runner.Warm()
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
			b.inherit(variable.Name, yttplan.Untyped(value))
		}
	}
	b.base = func(envsubst.Inputs) ([]*manifest.Object, error) {
		// Such a pass is long, and leaves this process idle.
		var loading sync.WaitGroup
		defer loading.Wait()
		loading.Go(func() { b.preload(ctx, bundle.Provider) })
		objects, err := cluster.Render(ctx, b.Runner)
		return objects, bundle.Wrap(err)
	}
	b.finish, b.result.FromTKG = cluster.Unfilled, true
	return nil
}

// componentLookup returns the lookup for a bundle's components, which for Tanzu's reads values as its CLI did.
func (s *scope) componentLookup(bundle *resolve.Bundle) envsubst.Lookup {
	if !tkg.Is(bundle.Own) {
		return s.lookup
	}
	return func(name string) (values.Value, bool) {
		value, isSet := s.lookup(name)
		if !isSet && tkg.IsOptional(name) {
			return values.Value{Key: name, Source: values.Default}, true
		}
		value, err := tkg.Decode(value, s.Notify)
		s.problems = append(s.problems, err)
		return value, isSet
	}
}
