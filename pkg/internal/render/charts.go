package render

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Charts returns those that HelmChartProxies name in an infrastructure provider's plans, and in the overlays for it. An overlay
// counts even if no value activates it, unless it is built in.
func (r *Inspector) Charts(ctx context.Context, provider *resolve.Provider, set *values.Set) (charts []addon.Chart, _ error) {
	own, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	bundles, err := r.sources.overlayBundles(ctx, provider.Name)
	if err != nil {
		return nil, err
	}
	bundles = slices.DeleteFunc(append(bundles, own), func(bundle *resolve.Bundle) bool {
		return bundle.IsBuiltin() && !IsActivatedBy(bundle, set) || !namesChart(ctx, bundle)
	})
	if len(bundles) == 0 {
		return nil, nil
	}
	inspection, given, err := r.inspectWith(ctx, provider, set)
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, template := range inspection.Templates {
		objects = append(objects, template.Objects...)
	}
	for _, bundle := range bundles {
		overlaid, err := r.overlayAnyPlan(ctx, bundle, inspection, given)
		if err != nil {
			r.notify.Warnf("the charts of %s for %s cannot be listed: %s", bundle.Name, label.Short(provider.Name),
				message.ForCommandLine(err))
		}
		objects = append(objects, overlaid...)
	}
	for _, object := range objects {
		if object.GroupKind() == addon.ChartProxy && !slices.Contains(charts, addon.ChartOf(object)) {
			charts = append(charts, addon.ChartOf(object))
		}
	}
	return charts, nil
}

func namesChart(ctx context.Context, bundle *resolve.Bundle) bool {
	files, _ := bundle.Files(ctx, resolve.Remote) // the copy reports a base that cannot be had
	return slices.ContainsFunc(files.Names(), func(name string) bool {
		if !layout.IsYtt(name) && !strings.HasPrefix(name, "cluster") {
			return false
		}
		text, _ := files.Text(name) // a file that is not text names nothing
		return bytes.Contains(text, []byte(addon.ChartProxy.Kind))
	})
}

// overlayAnyPlan returns what a bundle's cluster overlays make of the first plan on which they give a chart.
func (r *Inspector) overlayAnyPlan(ctx context.Context, bundle *resolve.Bundle, of *Inspection, given values.Layer,
) ([]*manifest.Object, error) {
	source, err := r.sources.bundleSource(ctx, bundle, layout.ClusterOverlays, resolve.Remote)
	if source == nil {
		return nil, err
	}
	// A switch that nobody has set is taken to be on.
	for _, name := range bundle.Spec.ActivatedBy {
		if defaults, _ := source.Defaults(ctx, r.runner); given[name] == nil && defaults[name] == false && !bundle.IsBuiltin() {
			given = values.One(name, "true", values.Default).Over(given)
		}
	}
	local := r.newScope(values.New(given, nil, nil, r.notify.Silenced()))
	local.Fixed = exampleFixed(of.Bundle.Name)
	pass, err := local.bind(ctx, source)
	if err != nil {
		return nil, err
	}
	// With no plan at all, an overlay that only adds objects still runs.
	plans := [][]*manifest.Object{{}}
	for _, template := range of.Templates {
		plans = append(plans, template.Objects)
	}
	var failure error
	hasRun := false
	for _, objects := range plans {
		overlaid, _, err := r.sources.runOverlay(ctx, pass, of.Bundle, append([]*manifest.Object{}, objects...))
		if slices.ContainsFunc(overlaid, func(object *manifest.Object) bool { return object.GroupKind() == addon.ChartProxy }) {
			return overlaid, nil
		}
		failure, hasRun = cmp.Or(failure, err), hasRun || err == nil && len(objects) > 0
	}
	if hasRun {
		return nil, nil
	}
	return nil, failure
}
