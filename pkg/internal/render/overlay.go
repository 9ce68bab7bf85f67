package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Overlay is a user's file or folder of overlays.
type Overlay struct {
	// Path is what the user called it.
	Path  string
	Files fileset.Set
	// Single says that it is one file.
	Single bool
	// Providers limits the components that it sees. It is nil for all.
	Providers []string
}

// LoadOverlay reads a file or a folder.
func LoadOverlay(path string) (*Overlay, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("overlay: %w", err)
	}
	overlay := &Overlay{Path: path, Single: !info.IsDir()}
	if info.IsDir() {
		overlay.Files, err = fileset.FromFolder(path)
		return overlay, err
	}
	data, err := fileset.ReadFile(path)
	overlay.Files = fileset.Set{filepath.Base(path): fileset.Bytes(data)}
	return overlay, err
}

// source returns the overlay's pass. Of a folder that is laid out as a bundle, only dir counts.
func (o *Overlay) source(dir string) (*yttplan.Source, error) {
	name := "overlay " + o.Path
	if o.Single {
		file := o.Files.Names()[0]
		data, err := o.Files.Read(file)
		if err != nil {
			return nil, err
		}
		return yttplan.FromFile(name, file, data)
	}
	if !hasOverlays(o.Files) && !o.Files.Has(bundle.ProviderFile) {
		dir = ""
	}
	source, err := yttplan.FromBundle(name, o.Files, dir)
	if source == nil && err == nil {
		err = fmt.Errorf("%s has no overlay files in %s/", name, filepath.Join(o.Path, dir))
	}
	return source, err
}

func hasOverlays(files fileset.Set) bool {
	return len(files.Under(layout.ClusterOverlays))+len(files.Under(layout.ComponentsOverlays)) > 0
}

// Overlay runs the user's overlays over objects that no plan rendered.
func (r *Renderer) Overlay(ctx context.Context, objects []*manifest.Object, set *values.Set, overlays []*Overlay) ([]*manifest.Object, error) {
	sources, err := r.userSources(overlays, layout.ClusterOverlays)
	if err != nil {
		return nil, err
	}
	s := scope{Renderer: r, Inputs: yttplan.Inputs{Set: set}}
	for _, source := range sources {
		bound, err := s.bind(ctx, source)
		if err = cmp.Or(err, s.check()); err != nil {
			return nil, err
		}
		var warnings []string
		if objects, warnings, err = bound.Run(ctx, objects); err != nil {
			return nil, err
		}
		for _, warning := range warnings {
			r.Notify.Warnf("%s", warning)
		}
	}
	return objects, nil
}

// warnUnmet warns of required providers that the BOM has in another version. An absent one may be
// on the cluster already.
func (r *Renderer) warnUnmet(bundle *resolve.Bundle) {
	for _, unmet := range bundle.Unmet(r.Catalog.VersionOf) {
		if unmet.Present != "" {
			r.Notify.Warnf("%s %s", bundle.Name, unmet)
		}
	}
}

func (r *Renderer) userSources(overlays []*Overlay, dir string) ([]*yttplan.Source, error) {
	return syncx.Map(1, overlays, func(overlay *Overlay) (*yttplan.Source, error) {
		return r.userPasses.Get(overlayKey{overlay, dir}, func() (*yttplan.Source, error) { return overlay.source(dir) })
	})
}

type overlayKey struct {
	overlay *Overlay
	dir     string
}

// bundleSource returns the pass of a bundle's folder, or nil.
func (r *Renderer) bundleSource(ctx context.Context, bundle *resolve.Bundle, dir string, reach resolve.FetchPolicy) (*yttplan.Source, error) {
	return r.sources.Get(fileKey{bundle, dir, reach}, func() (*yttplan.Source, error) {
		files, err := bundle.Files(ctx, reach)
		if err != nil {
			return nil, err
		}
		source, err := yttplan.FromBundle(bundle.Name, files, dir)
		if source != nil {
			source.Partial = dir == layout.ClusterOverlays || dir == layout.ComponentsOverlays
		}
		return source, err
	})
}

// overlayBundles opens the BOM's overlay bundles, and returns those for any of the providers.
func (r *Renderer) overlayBundles(ctx context.Context, providers ...string) ([]*resolve.Bundle, error) {
	bundles, err := syncx.Map(syncx.Network, r.Catalog.OfType(label.Overlay), func(provider *resolve.Provider) (*resolve.Bundle, error) {
		return provider.Open(ctx)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(bundles, func(bundle *resolve.Bundle) bool {
		applies := slices.ContainsFunc(providers, bundle.AppliesTo)
		for _, name := range bundle.Spec.AppliesTo {
			if short := label.Short(name); !applies && r.Catalog.Get(name) == nil && message.Nearest(short, []string{label.Short(providers[0])}) != "" {
				r.Notify.Warnf("%s applies to %s, which the BOM does not have; did you mean %s?", bundle.Name, name, providers[0])
			}
		}
		if applies && bundle.BaseRequest == nil && !hasOverlays(bundle.Own) {
			r.Notify.Warnf("%s does nothing: it has no files in %s or %s", bundle.Name, layout.ClusterOverlays, layout.ComponentsOverlays)
		}
		if applies {
			r.warnUnmet(bundle)
		}
		return !applies
	}), nil
}

// active reports whether a bundle's overlays are to run, by its activatedBy.
func active(bundle *resolve.Bundle, set *values.Set) bool {
	isActive := len(bundle.Spec.ActivatedBy) == 0
	for _, name := range bundle.Spec.ActivatedBy {
		// Every name is looked up, so that all are known when a misspelt one needs its nearest.
		if value, isSet := set.Lookup(name); isSet && value.Text != "" {
			isActive = true
		}
	}
	return isActive
}
