package render

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/ytt"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// An Adapter renders the bundles that were converted from another tool's format.
type Adapter struct {
	// Owns reports whether a bundle is one of those.
	Owns func(bundle *resolve.Bundle) bool
	// Bind gives a plan that has a Definition its values.
	Bind func(ctx context.Context, bundle *resolve.Bundle, files fileset.Set, plan layout.Plan,
		lookup envsubst.Lookup) (*AdaptedPlan, error)
	// ComponentValue returns a variable of such a bundle's components, as the other tool read it.
	ComponentValue func(name string, lookup envsubst.Lookup) (values.Value, bool, error)
}

// An AdaptedPlan is an Adapter's plan with its values.
type AdaptedPlan struct {
	Variables []values.Variable
	// Matters reports whether a variable is worth listing for the plan's provider.
	Matters func(name string) bool
	// Value returns what a variable has, given or derived, and Problems holds the faults in the values.
	Value    envsubst.Lookup
	Problems error
	// Default returns what the plan has for a variable without a value.
	Default func(name string) any
	Render  func(ctx context.Context, runner *ytt.Runner) ([]*manifest.Object, error)
	// Check judges the objects after all overlays have run.
	Check func(objects []*manifest.Object) error
	// Excuse returns why a validation error does not count in this plan, or "".
	Excuse func(field, problem string) string
}

// prepareAdapted is preparePlan for an Adapter's plan.
func (b *build) prepareAdapted(ctx context.Context) error {
	b.runner.Warm()
	bundle := b.plan.bundle
	b.setBuiltinValues(true)
	adapted, err := b.adapter.Bind(ctx, bundle, b.plan.files, b.plan.Plan, b.lookup)
	if err != nil {
		return bundle.Wrap(err)
	}
	b.variables, b.matters = append(b.variables, adapted.Variables...), adapted.Matters
	b.addProblems(adapted.Problems)
	for _, variable := range adapted.Variables {
		if value, isSet := adapted.Value(variable.Name); isSet {
			b.inherit(variable.Name, yttplan.Untyped(value))
		} else if !variable.Required {
			b.inherit(variable.Name, adapted.Default(variable.Name))
		}
	}
	b.renderPlan = func(kinds.Finder, *message.Notifier) ([]*manifest.Object, error) {
		objects, err := adapted.Render(ctx, b.runner)
		return objects, bundle.Wrap(err)
	}
	b.finish, b.result.Excuse = adapted.Check, adapted.Excuse
	return nil
}

// componentLookup returns the lookup for a bundle's components, which goes through the Adapter if it owns the bundle.
func (a *assembly) componentLookup(bundle *resolve.Bundle) envsubst.Lookup {
	if a.adapter.Owns == nil || !a.adapter.Owns(bundle) {
		return a.lookup
	}
	return func(name string) (values.Value, bool) {
		value, isSet, err := a.adapter.ComponentValue(name, a.lookup)
		a.addProblems(err)
		return value, isSet
	}
}
