package render

import (
	"cmp"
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
	// Exactly one is set: owner for a bundle's overlay, and user for one that the user gave.
	owner *resolve.Bundle
	user  *yttplan.Overlay
	// targets is nil for all providers.
	targets []string
	bound   *yttplan.Pass
}

// componentOverlays returns the providers' own overlays, then those of the BOM's overlay bundles.
func (s *sources) componentOverlays(
	ctx context.Context, bundles []*resolve.Bundle, policy resolve.FetchPolicy,
) ([]componentOverlay, error) {
	names := make([]string, len(bundles))
	for i, bundle := range bundles {
		names[i] = bundle.Name
	}
	shared, err := s.overlayBundles(ctx, names...)
	if err != nil {
		return nil, err
	}
	var overlays []componentOverlay
	for _, bundle := range slices.Concat(bundles, shared) {
		overlay, policy := componentOverlay{owner: bundle, targets: []string{bundle.Name}}, policy
		if bundle.Type() == label.Overlay {
			overlay.targets = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !bundle.AppliesTo(name) })
			policy = resolve.Remote
		}
		overlay.source, err = s.bundleSource(ctx, bundle, layout.ComponentsOverlays, policy)
		if err != nil {
			return nil, err
		}
		if overlay.source != nil {
			overlays = append(overlays, overlay)
		}
	}
	return overlays, nil
}

func (a *assembly) bindOverlays(ctx context.Context, bundles []*resolve.Bundle, policy resolve.FetchPolicy, words []string) error {
	overlays, err := a.sources.componentOverlays(ctx, bundles, policy)
	if err != nil {
		return err
	}
	user, err := a.sources.userSources(a.selection.Overlays, layout.ComponentsOverlays)
	if err != nil {
		return err
	}
	for i, source := range user {
		overlay := a.selection.Overlays[i]
		overlays = append(overlays, componentOverlay{source: source, user: overlay, targets: overlay.Providers})
	}
	for _, overlay := range overlays {
		if overlay.owner != nil && !IsActivatedBy(overlay.owner, a.Set) {
			continue
		}
		if words != nil && !overlay.source.Mentions(words...) {
			continue
		}
		if err := a.inheritDefaults(ctx, []*yttplan.Source{overlay.source}); err != nil {
			return err
		}
		a.overlays = append(a.overlays, overlay)
	}
	for i, overlay := range a.overlays {
		a.overlays[i].bound, err = a.bind(ctx, overlay.source)
		if err != nil {
			return err
		}
	}
	return nil
}

// apply runs an overlay, and hands each resulting object back to a provider.
func (a *assembly) apply(ctx context.Context, overlay componentOverlay) error {
	var targets []*part
	var objects []*manifest.Object
	owners, before := map[manifest.Key][]*part{}, map[*part][]*manifest.Object{}
	for _, p := range a.parts {
		if overlay.targets != nil && !slices.Contains(overlay.targets, p.Bundle.Name) {
			continue
		}
		before[p] = p.Objects
		for _, variable := range overlay.bound.Variables {
			p.Variables = append(p.Variables, variable.Name)
		}
		if overlay.owner != nil {
			p.Variables = append(p.Variables, overlay.owner.Spec.ActivatedBy...)
		}
		for _, object := range p.Objects {
			owners[object.Key()] = append(owners[object.Key()], p)
		}
		targets, objects = append(targets, p), append(objects, p.Objects...)
		p.Objects = nil
	}
	objects, remarks, err := overlay.bound.Run(ctx, objects)
	if err = cmp.Or(err, remarks.Err()); err != nil {
		return err
	}
	for _, warning := range remarks.Warnings {
		a.notify.Warnf("%s", warning)
	}
	find := kinds.Scopes(objects)
	for _, object := range objects {
		var owner *part
		if queue := owners[object.Key()]; len(queue) > 0 {
			owner, owners[object.Key()] = queue[0], queue[1:]
		} else {
			owner = chooseOwner(targets, object)
			if err := defaultNamespace(object, owner.Namespace, find); err != nil {
				return err
			}
		}
		owner.Objects = append(owner.Objects, object)
	}
	for _, p := range targets {
		// A pass hands back the very objects that it left unchanged.
		switch {
		case slices.Equal(before[p], p.Objects):
		case overlay.user != nil:
			p.ChangedBy = append(p.ChangedBy, overlay.user)
		case overlay.owner.Type() == label.Overlay:
			p.OverlayBundles = append(p.OverlayBundles, overlay.owner)
		}
	}
	return nil
}

func defaultNamespace(object *manifest.Object, namespace string, find kinds.Finder) error {
	if object.GetNamespace() != "" {
		return nil
	}
	return find.SetNamespace(object, namespace)
}

// chooseOwner returns the provider for an object that an overlay added: the one that its label or
// namespace points at, else core, else the last.
func chooseOwner(targets []*part, object *manifest.Object) *part {
	for _, fits := range []func(*part) bool{
		func(c *part) bool { return c.Bundle.Name == object.GetLabels()[label.ProviderKey] },
		func(c *part) bool { return c.Namespace == object.GetNamespace() },
		func(c *part) bool { return c.Bundle.Type() == label.Core },
	} {
		if index := slices.IndexFunc(targets, fits); index >= 0 {
			return targets[index]
		}
	}
	return targets[len(targets)-1]
}
