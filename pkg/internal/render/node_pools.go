package render

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/pools"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// nodePools returns the value of NODE_POOLS, unless the plan or an overlay declares a variable of that name for itself.
func (b *build) nodePools() (values.Value, bool) {
	if slices.ContainsFunc(b.variables, func(variable values.Variable) bool { return variable.Name == values.NodePools }) {
		return values.Value{}, false
	}
	value, _ := b.Set.Lookup(values.NodePools)
	return value, true
}

// withPools adds the node pools to a plan's objects, before the overlays run.
func (r *ClusterRenderer) withPools(
	ctx context.Context, b *build, request Request, objects []*manifest.Object,
) ([]*manifest.Object, error) {
	value, _ := b.nodePools()
	list, err := pools.Parse(value)
	if err != nil || len(list) == 0 {
		return objects, err
	}
	again := func(layer values.Layer) ([]*manifest.Object, error) {
		request.Set = b.Set.With(layer)
		return r.renderWithoutOverlays(ctx, request)
	}
	offer := func(group nodes.Group, settings nodes.Settings) (nodes.Outcome, error) {
		run, err := b.nodeRun(ctx, group.Objects())
		if err != nil {
			return nodes.Outcome{}, err
		}
		outcome, err := run.Offer(ctx, group, settings.JSON())
		b.result.Warnings = append(b.result.Warnings, outcome.Warnings...)
		return outcome, err
	}
	hasMachineTaints := func() bool {
		gate, _ := b.Set.Lookup(pools.TaintGate)
		return strings.EqualFold(gate.Text, "true")
	}
	return pools.Add(pools.Plan{Objects: objects, Render: again, Offer: offer, HasMachineTaints: hasMachineTaints}, list)
}

// renderWithoutOverlays renders a plan and its classes as far as Render has when it adds the pools.
func (r *ClusterRenderer) renderWithoutOverlays(ctx context.Context, request Request) ([]*manifest.Object, error) {
	b, err := r.prepare(ctx, request, false)
	if err != nil {
		return nil, err
	}
	if err := b.check(); err != nil {
		return nil, err
	}
	objects, err := b.renderPlan(b.find, new(message.Notifier))
	if err != nil {
		return nil, err
	}
	objects, err = b.withClasses(ctx, objects)
	if err != nil {
		return nil, err
	}
	kinds.Retarget(objects, b.result.Namespace)
	return objects, b.setNamespaces(ctx, objects)
}
