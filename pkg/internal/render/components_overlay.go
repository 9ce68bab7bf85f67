package render

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A componentOverlay runs once, over the merged objects of the providers that it is for.
type componentOverlay struct {
	source *yttplan.Source
	// It has either an owner or a user.
	owner *resolve.Bundle
	user  *Overlay
	// targets is nil for all providers.
	targets []string
	bound   *yttplan.Pass
}

// componentOverlays returns the providers' own overlays, then those of the BOM's overlay bundles.
func (r *Renderer) componentOverlays(ctx context.Context, bundles []*resolve.Bundle, reach resolve.FetchPolicy) ([]componentOverlay, error) {
	names := make([]string, len(bundles))
	for i, bundle := range bundles {
		names[i] = bundle.Name
	}
	shared, err := r.overlayBundles(ctx, names...)
	if err != nil {
		return nil, err
	}
	var overlays []componentOverlay
	for _, bundle := range slices.Concat(bundles, shared) {
		overlay, reach := componentOverlay{owner: bundle, targets: []string{bundle.Name}}, reach
		if bundle.Type() == label.Overlay {
			overlay.targets = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !bundle.AppliesTo(name) })
			reach = resolve.Remote
		}
		if overlay.source, err = r.bundleSource(ctx, bundle, layout.ComponentsOverlays, reach); err != nil {
			return nil, err
		}
		if overlay.source != nil {
			overlays = append(overlays, overlay)
		}
	}
	return overlays, nil
}

func (a *assembly) bindOverlays(ctx context.Context, bundles []*resolve.Bundle, reach resolve.FetchPolicy, words []string) error {
	overlays, err := a.componentOverlays(ctx, bundles, reach)
	if err != nil {
		return err
	}
	user, err := a.userSources(a.selection.Overlays, layout.ComponentsOverlays)
	if err != nil {
		return err
	}
	for i, source := range user {
		overlays = append(overlays, componentOverlay{source: source, user: a.selection.Overlays[i], targets: a.selection.Overlays[i].Providers})
	}
	for _, overlay := range overlays {
		if overlay.owner != nil && !active(overlay.owner, a.Set) || words != nil && !overlay.source.Mentions(words...) {
			continue
		}
		if overlay.bound, err = a.bind(ctx, overlay.source); err != nil {
			return err
		}
		a.overlays = append(a.overlays, overlay)
	}
	return nil
}

// apply runs an overlay, and hands each resulting object back to a provider.
func (a *assembly) apply(ctx context.Context, overlay componentOverlay) error {
	var targets []*Component
	var objects []*manifest.Object
	owners, before := map[manifest.Key][]*Component{}, map[*Component][]*manifest.Object{}
	for _, component := range a.components {
		if overlay.targets != nil && !slices.Contains(overlay.targets, component.Bundle.Name) {
			continue
		}
		before[component] = component.Objects
		for _, variable := range overlay.bound.Variables {
			component.Variables = append(component.Variables, variable.Name)
		}
		if overlay.owner != nil {
			component.Variables = append(component.Variables, overlay.owner.Spec.ActivatedBy...)
		}
		for _, object := range component.Objects {
			owners[object.Key()] = append(owners[object.Key()], component)
		}
		targets, objects = append(targets, component), append(objects, component.Objects...)
		component.Objects = nil
	}
	objects, warnings, err := overlay.bound.Run(ctx, objects)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		a.Notify.Warnf("%s", warning)
	}
	find := kinds.Scopes(objects)
	for _, object := range objects {
		var owner *Component
		if queue := owners[object.Key()]; len(queue) > 0 {
			owner, owners[object.Key()] = queue[0], queue[1:]
		} else if owner = adopter(targets, object); object.GetNamespace() == "" {
			if err := setNamespace(object, owner.Namespace, find); err != nil {
				return err
			}
		}
		owner.Objects = append(owner.Objects, object)
	}
	for _, component := range targets {
		// A pass hands back the very objects that it left unchanged.
		if overlay.user != nil && !slices.Equal(before[component], component.Objects) {
			component.ChangedBy = append(component.ChangedBy, overlay.user)
		}
	}
	return nil
}

// adopter returns the provider for an object that an overlay added: the one that its label or
// namespace points at, else core, else the last.
func adopter(targets []*Component, object *manifest.Object) *Component {
	for _, fits := range []func(*Component) bool{
		func(c *Component) bool { return c.Bundle.Name == object.GetLabels()[ProviderLabel] },
		func(c *Component) bool { return c.Namespace == object.GetNamespace() },
		func(c *Component) bool { return c.Bundle.Type() == label.Core },
	} {
		if index := slices.IndexFunc(targets, fits); index >= 0 {
			return targets[index]
		}
	}
	return targets[len(targets)-1]
}
