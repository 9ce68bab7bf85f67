package lcm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// The Secret in which a management cluster keeps its providers' values and overlays.
const (
	recordNamespace = "kube-system"
	recordName      = "lcm-providers"
)

// renderKept renders providers with what the cluster has kept for them, and returns what it is to keep next.
func (op *operation) renderKept(ctx context.Context, renderer *render.Renderer, cluster *management.Cluster, providers []*resolve.Provider, options ApplyOptions,
) ([]*render.Component, *state.Record, error) {
	kept, _, err := state.Load(ctx, cluster.Client, recordNamespace, recordName)
	if err != nil {
		return nil, nil, err
	}
	selected := resolve.Names(providers)
	if options.Reset {
		forget(kept, selected)
	}
	earlier := kept.Overlays
	if kept.Overlays, err = kept.Merge(op.inputs.overlays); err != nil {
		return nil, nil, err
	}
	selection := render.Selection{Providers: providers, Namespaces: map[string]string{}}
	for i, stored := range kept.Overlays {
		overlay := stored.Open()
		switch {
		case stored.Providers == nil && i < len(earlier):
			overlay.Providers = slices.Concat(selected, earlier[i].Providers)
		case slices.ContainsFunc(stored.Providers, func(name string) bool { return slices.Contains(selected, name) }):
			op.notify.Stepf("Keeping the overlay %s for %s.", stored.Path, message.List(stored.Providers))
		case stored.Providers != nil:
			continue
		}
		// An overlay expects to find all that it once changed, so those are rendered too, though not applied.
		for _, name := range overlay.Providers {
			if other := renderer.Catalog.Get(name); other != nil {
				selection.Providers = append(selection.Providers, other)
			}
		}
		selection.Overlays = append(selection.Overlays, overlay)
	}
	var names []string
	for _, provider := range selection.Providers {
		if names = append(names, kept.Readers[provider.Name]...); cluster.Get(provider.Name) != nil {
			selection.Namespaces[provider.Name] = cluster.Get(provider.Name).Namespace
		}
	}
	selection.Set = values.New(op.inputs.flags, op.inputs.env, op.inputs.files.Over(kept.Layer(names)), op.notify)
	components, err := op.components(ctx, renderer, selection, options.Validation)
	if err != nil && len(earlier) > 0 && !errors.Is(err, values.ErrMissing) {
		err = fmt.Errorf("%w\nthe cluster keeps overlays of earlier applies; pass a new version of one, or drop them with --reset", err)
	}
	if err != nil {
		return nil, nil, err
	}
	remember(kept, selection, components, selected)
	return slices.DeleteFunc(components, func(component *render.Component) bool { return !slices.Contains(selected, component.Bundle.Name) }), kept, nil
}

// remember notes which values and overlays went into each provider.
func remember(kept *state.Record, selection render.Selection, components []*render.Component, selected []string) {
	used := selection.Set.Used()
	for _, component := range components {
		if name := component.Bundle.Name; slices.Contains(selected, name) {
			kept.Readers[name] = []string{}
			for _, variable := range component.Variables {
				if key := strings.ToUpper(variable); used[key] != nil && !slices.Contains(kept.Readers[name], key) {
					kept.Readers[name] = append(kept.Readers[name], key)
					kept.Put(key, *used[key])
				}
			}
		}
	}
	for _, overlay := range selection.Overlays {
		stored := &kept.Overlays[slices.IndexFunc(kept.Overlays, func(stored state.Overlay) bool { return stored.Path == overlay.Path })]
		for _, component := range components {
			if slices.Contains(component.ChangedBy, overlay) && !slices.Contains(stored.Providers, component.Bundle.Name) {
				stored.Providers = append(stored.Providers, component.Bundle.Name)
			}
		}
	}
	forget(kept, nil)
}

// forget drops what a record keeps for some providers, and whatever then serves none.
func forget(kept *state.Record, providers []string) {
	isGone := func(name string) bool { return slices.Contains(providers, name) }
	maps.DeleteFunc(kept.Readers, func(name string, _ []string) bool { return isGone(name) })
	read := slices.Concat(slices.Collect(maps.Values(kept.Readers))...)
	maps.DeleteFunc(kept.Values, func(name string, _ state.Value) bool { return !slices.Contains(read, name) })
	for i := range kept.Overlays {
		kept.Overlays[i].Providers = slices.DeleteFunc(kept.Overlays[i].Providers, isGone)
	}
	kept.Overlays = slices.DeleteFunc(kept.Overlays, func(overlay state.Overlay) bool { return len(overlay.Providers) == 0 })
}
