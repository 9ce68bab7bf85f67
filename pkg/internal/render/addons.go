package render

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// resourceSources returns the passes of the active bundles' resources.
func (b *build) resourceSources(ctx context.Context) (sources []*yttplan.Source, _ error) {
	for _, bundle := range b.result.Bundles {
		if !b.isActive(bundle) {
			continue
		}
		source, err := b.sources.bundleSource(ctx, bundle, layout.ResourcesDir, b.policyFor(bundle))
		if err != nil {
			return nil, err
		}
		if source != nil {
			sources = append(sources, source)
		}
	}
	return sources, nil
}

// A renderedAddon is one with the objects that deliver it.
type renderedAddon struct {
	addon.Addon
	packed []*manifest.Object
	yttplan.Remarks
}

// addAddons renders the add-ons for the finished manifest, and adds the objects that deliver them.
func (b *build) addAddons(ctx context.Context, isTrial bool) error {
	cluster := contract.ClusterIn(b.result.Objects)
	all, err := syncx.Map(syncx.Cores(), b.resources, func(pass *yttplan.Pass) (r renderedAddon, err error) {
		isOwner := func(bundle *resolve.Bundle) bool { return bundle.Name == pass.Name }
		bundle := b.result.Bundles[slices.IndexFunc(b.result.Bundles, isOwner)]
		r.Name, r.Version = label.Short(bundle.Name), bundle.Version
		if pass, err = b.sources.withLibrary(ctx, pass, b.plan.bundle, b.result.Objects); err != nil {
			return r, err
		}
		r.Objects, r.Remarks, err = pass.RunBeside(ctx, b.result.Objects)
		switch {
		case err != nil:
			return r, OverlayError{err}
		case len(r.Objects) == 0:
			return r, nil
		case cluster == nil:
			return r, bundle.Wrap(fmt.Errorf("the plan %s has no Cluster to give its resources to", b.plan.Name))
		}
		if moved := defaultNamespaces(r.Objects); len(moved) > 0 {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s: without a namespace, %s go to default", bundle.Name, message.List(moved)))
		}
		if !isTrial {
			b.renameImages(r.Objects)
		}
		r.packed, err = r.Pack(cluster)
		return r, bundle.Wrap(err)
	})
	for _, r := range all {
		b.result.Add(r.Remarks)
		if len(r.packed) > 0 {
			addon.Select(cluster)
			b.result.Addons, b.result.Objects = append(b.result.Addons, r.Addon), append(b.result.Objects, r.packed...)
		}
	}
	return err
}

// defaultNamespaces puts objects without a namespace where kubectl would, since core would fail on them, and names those objects.
// It clears the namespace of those that can have none, and leaves a kind alone whose scope it cannot know.
func defaultNamespaces(objects []*manifest.Object) (moved []string) {
	find := kinds.Scopes(objects)
	for _, object := range objects {
		kind := object.GroupKind()
		if definition, _ := find(kind); definition == nil && !kinds.IsBuiltin(kind.Group) {
			continue
		}
		switch isNamespaced, _ := find.Namespaced(kind); { // this Finder cannot fail
		case !isNamespaced:
			object.SetNamespace("")
		case object.GetNamespace() == "":
			object.SetNamespace(metav1.NamespaceDefault)
			moved = append(moved, object.String())
		}
	}
	return moved
}
