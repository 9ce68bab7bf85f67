package render

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/nodes"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func (s *sources) adaptersOf(bundle *resolve.Bundle) nodes.Adapters {
	adapters, _ := s.adapters.Get(bundle, func() (nodes.Adapters, error) {
		return nodes.Of(bundle.Name, bundle.Spec, bundle.Own, bundle.IsBuiltin()), nil
	})
	return adapters
}

// adaptersFor returns the adapters for the kinds of some objects. From the highest rank down, a kind's adapter is that of an
// overlay bundle, of the cluster's infrastructure provider, of the provider that defines the kind, and of the features.
// selected may be nil.
func (s *sources) adaptersFor(ctx context.Context, selected *resolve.Bundle, objects []*manifest.Object) (nodes.Adapters, error) {
	provider, ranked := label.CoreName, nodes.Adapters{}
	if selected != nil {
		provider, ranked = selected.Name, maps.Clone(s.adaptersOf(selected))
	}
	overlays, err := s.overlayBundles(ctx, provider)
	if err != nil {
		return nil, err
	}
	var features nodes.Adapters
	for _, bundle := range overlays {
		if bundle.Name == nodes.Features {
			features = s.adaptersOf(bundle)
		} else {
			maps.Copy(ranked, s.adaptersOf(bundle))
		}
	}
	if features[nodes.AnyKind] == nil {
		features = nodes.Builtin()
	}
	found := nodes.Adapters{nodes.AnyKind: features[nodes.AnyKind]}
	for _, object := range objects {
		kind := kinds.WithoutTemplate(object.GetKind())
		adapter := ranked[kind]
		if adapter == nil && found[kind] == nil && isOtherStack(object) {
			adapter, err = s.providersAdapter(ctx, selected, object.GroupKind(), features[kind] == nil)
			if err != nil {
				return nil, err
			}
		}
		if adapter = cmp.Or(adapter, found[kind], features[kind]); adapter != nil {
			found[kind] = adapter
		}
	}
	return found, nil
}

// isOtherStack reports whether an object may be a bootstrap config or a control plane, and is not kubeadm's.
func isOtherStack(object *manifest.Object) bool {
	kind, group := kinds.WithoutTemplate(object.GetKind()), object.GroupKind().Group
	hasRole := group == kinds.BootstrapGroup || group == kinds.ControlPlaneGroup ||
		strings.HasSuffix(kind, "Config") || strings.HasSuffix(kind, "ControlPlane")
	return hasRole && !kinds.IsBuiltin(group) && !strings.HasPrefix(kind, "Kubeadm")
}

// providersAdapter returns the adapter that a provider has for a kind, or nil. It looks beyond the providers that are likely to
// define the kind only if it must, and no fault of those others counts.
func (s *sources) providersAdapter(ctx context.Context, selected *resolve.Bundle, kind schema.GroupKind, must bool,
) (*nodes.Adapter, error) {
	var infrastructure *resolve.Provider
	if selected != nil {
		infrastructure = selected.Provider
	}
	for provider, isLikely := range candidates(s.bom.Providers, infrastructure, kind) {
		if !isLikely && !must {
			break
		}
		bundle, err := provider.Open(ctx)
		switch {
		case err != nil && isLikely:
			return nil, err
		case err == nil && s.adaptersOf(bundle)[kinds.WithoutTemplate(kind.Kind)] != nil:
			return s.adaptersOf(bundle)[kinds.WithoutTemplate(kind.Kind)], nil
		}
	}
	return nil, nil
}

// withLibrary gives a pass over a cluster's objects lcm's library, if it loads that.
func (s *sources) withLibrary(ctx context.Context, pass *yttplan.Pass, selected *resolve.Bundle, objects []*manifest.Object,
) (*yttplan.Pass, error) {
	if !pass.LoadsLibrary() {
		return pass, nil
	}
	adapters, err := s.adaptersFor(ctx, selected, objects)
	if err != nil {
		return nil, err
	}
	library, err := adapters.Library()
	return pass.With(library), err
}

func (s *sources) runOverlay(ctx context.Context, pass *yttplan.Pass, selected *resolve.Bundle, objects []*manifest.Object,
) ([]*manifest.Object, yttplan.Remarks, error) {
	pass, err := s.withLibrary(ctx, pass, selected, objects)
	if err != nil {
		return nil, yttplan.Remarks{}, err
	}
	return pass.Run(ctx, objects)
}

func (b *build) nodeRun(ctx context.Context, objects []*manifest.Object) (nodes.Run, error) {
	adapters, err := b.sources.adaptersFor(ctx, b.plan.bundle, objects)
	return nodes.Run{Runner: b.runner, Adapters: adapters, Find: b.find}, err
}

// withRegistries has the nodes of stacks other than kubeadm pull from where the container images are. No manifest names those
// that such a stack pulls for itself, so they cannot be renamed.
func (b *build) withRegistries(ctx context.Context, objects []*manifest.Object, registries []nodes.Registry,
) ([]*manifest.Object, error) {
	if len(registries) == 0 || !slices.ContainsFunc(objects, isOtherStack) {
		return objects, nil
	}
	run, err := b.nodeRun(ctx, objects)
	if err != nil {
		return nil, err
	}
	outcome, err := run.Configure(ctx, objects, nodes.Settings{Registries: registries}.JSON())
	b.result.Warnings = append(b.result.Warnings, outcome.Warnings...)
	for _, refusal := range outcome.Refusals {
		if refusal.Object != "" {
			b.result.Warnings = append(b.result.Warnings,
				"the nodes of "+refusal.Object+" will not pull from the copy or the mirrors: "+refusal.Reason)
		}
	}
	return append(objects, outcome.Added...), err
}
