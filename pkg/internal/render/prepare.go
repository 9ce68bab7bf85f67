package render

import (
	"context"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// prepare chooses the plan, and gives it its values.
func (r *ClusterRenderer) prepare(ctx context.Context, request Request, everyOverlay bool) (*build, error) {
	chosen, err := r.choosePlan(ctx, request)
	if err != nil {
		return nil, err
	}
	b := &build{
		scope:        r.newScope(request.Set),
		sources:      r.sources,
		crds:         r.crds,
		adapter:      r.adapter,
		plan:         chosen,
		user:         request.Overlays,
		everyOverlay: everyOverlay,
		result:       Cluster{Plan: chosen.Name, FetchPolicy: chosen.policy},
		elsewhere:    map[manifest.Key]bool{},
	}
	if chosen.Definition == "" {
		b.Plan = chosen.Name
	}
	options := CRDOptions{Selected: request.Provider, FetchPolicy: resolve.Remote, Set: request.Set}
	if request.Trial {
		options.FetchPolicy, options.Lenient = resolve.Cached, true
		b.result.FetchPolicy = resolve.Cached
	}
	b.find = r.crds.Searcher(ctx, options).Find
	r.sources.warnUnmet(chosen.bundle)
	return b, b.preparePlan(ctx)
}

// preparePlan gives the plan its values, and sets b.renderPlan.
func (b *build) preparePlan(ctx context.Context) error {
	switch {
	case b.plan.Definition != "":
		return b.prepareAdapted(ctx)
	case b.plan.source != nil:
		return b.prepareYtt(ctx)
	}
	return b.prepareTemplate(ctx)
}

func (b *build) prepareYtt(ctx context.Context) error {
	declares, err := b.plan.source.Declares(ctx, b.runner, values.Namespace)
	if err != nil {
		return err
	}
	b.setBuiltinValues(declares)
	bound, err := b.bind(ctx, b.plan.source)
	if err != nil {
		return err
	}
	b.Inherited = maps.Clone(bound.Values)
	b.renderPlan = func(kinds.Finder, *message.Notifier) (objects []*manifest.Object, err error) {
		objects, b.result.Remarks, err = bound.Run(ctx, nil)
		return objects, err
	}
	return nil
}

func (b *build) prepareTemplate(ctx context.Context) error {
	bundle := b.plan.bundle
	template, err := b.sources.template(ctx, bundle, b.plan.files, b.plan.Template)
	if err != nil {
		return err
	}
	isNamespace := func(variable envsubst.Variable) bool { return variable.Name == values.Namespace }
	b.setBuiltinValues(slices.ContainsFunc(template.Variables(), isNamespace))
	bound := b.declare(template)
	b.renderPlan = func(find kinds.Finder, notifier *message.Notifier) ([]*manifest.Object, error) {
		objects, err := bound.render(find, notifier)
		return objects, bundle.Wrap(err)
	}
	return b.judge(ctx, bound)
}

// setBuiltinValues sets the values that every pass must agree on. The environment's NAMESPACE counts only
// for a plan that declares it.
func (b *build) setBuiltinValues(declaresNamespace bool) {
	namespace, _ := b.Set.Given(values.Namespace)
	if declaresNamespace {
		namespace, _ = b.Set.Lookup(values.Namespace)
	}
	if namespace.Text == "" {
		namespace = values.Value{Text: "default", Source: values.Default}
	}
	b.Fixed = map[string]values.Value{
		values.Namespace: namespace,
		providerName:     {Text: b.plan.bundle.Name, Source: values.FromBOM},
		providerVersion:  {Text: b.plan.bundle.Version, Source: values.FromBOM},
	}
	name, isSet := b.Set.Lookup(values.ClusterName)
	if isSet {
		b.Fixed[values.ClusterName] = name
	}
	b.result.Name, b.result.Namespace = name.Text, namespace.Text
}
