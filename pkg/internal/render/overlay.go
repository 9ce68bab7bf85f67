package render

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/catalog"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/label"
	"github.com/capi-lcm/lcm/pkg/internal/layout"
	"github.com/capi-lcm/lcm/pkg/internal/parallel"
	"github.com/capi-lcm/lcm/pkg/internal/pass"
	"github.com/capi-lcm/lcm/pkg/internal/values"
)

// An Overlay is a user's file or folder of overlays.
type Overlay struct {
	// Path is what the user called it.
	Path  string
	Files fileset.Set
	// Single says that it is one file.
	Single bool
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
func (o *Overlay) source(dir string) (*pass.Source, error) {
	name := "overlay " + o.Path
	if o.Single {
		file := o.Files.Names()[0]
		data, err := o.Files.Read(file)
		if err != nil {
			return nil, err
		}
		return pass.FromFile(name, file, data)
	}
	if len(o.Files.Under(layout.ClusterOverlays))+len(o.Files.Under(layout.ComponentsOverlays)) == 0 {
		dir = ""
	}
	source, err := pass.FromBundle(name, o.Files, dir)
	if source == nil && err == nil {
		err = fmt.Errorf("%s has no files in %s", name, filepath.Join(o.Path, dir))
	}
	return source, err
}

func (r *Renderer) userSources(overlays []*Overlay, dir string) ([]*pass.Source, error) {
	return parallel.Map(1, overlays, func(overlay *Overlay) (*pass.Source, error) {
		return r.userPasses.Get(overlayKey{overlay, dir}, func() (*pass.Source, error) { return overlay.source(dir) })
	})
}

type overlayKey struct {
	overlay *Overlay
	dir     string
}

// bundleSource returns the pass of a bundle's folder, or nil.
func (r *Renderer) bundleSource(ctx context.Context, bundle *catalog.Bundle, dir string, reach catalog.Reach) (*pass.Source, error) {
	return r.sources.Get(fileKey{bundle, dir, reach}, func() (*pass.Source, error) {
		files, err := bundle.Files(ctx, reach)
		if err != nil {
			return nil, err
		}
		source, err := pass.FromBundle(bundle.Name, files, dir)
		if source != nil {
			source.Partial = dir == layout.ClusterOverlays || dir == layout.ComponentsOverlays
		}
		return source, err
	})
}

// overlayBundles opens the BOM's overlay bundles, and returns those for any of the providers.
func (r *Renderer) overlayBundles(ctx context.Context, providers ...string) ([]*catalog.Bundle, error) {
	bundles, err := parallel.Map(parallel.Network, r.Catalog.OfType(label.Overlay), func(provider *catalog.Provider) (*catalog.Bundle, error) {
		return provider.Open(ctx)
	})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(bundles, func(bundle *catalog.Bundle) bool { return !slices.ContainsFunc(providers, bundle.AppliesTo) }), nil
}

// active reports whether a bundle's overlays are to run, by its activatedBy.
func active(bundle *catalog.Bundle, set *values.Set) bool {
	isActive := len(bundle.Spec.ActivatedBy) == 0
	for _, name := range bundle.Spec.ActivatedBy {
		// Every name is looked up, so that all are known when a misspelt one needs its nearest.
		if value, isSet := set.Lookup(name); isSet && value.Text != "" {
			isActive = true
		}
	}
	return isActive
}
