package yttplan

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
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

// Trimmed returns the overlay with only the files that its pass needs.
func (o *Overlay) Trimmed(source *Source) *Overlay {
	trimmed := *o
	trimmed.Files = maps.Clone(o.Files)
	maps.DeleteFunc(trimmed.Files, func(name string, _ fileset.File) bool {
		return !o.Single && name != bundle.ProviderFile && !source.Needs(name)
	})
	return &trimmed
}

// Source returns the overlay's pass. Of a folder that is laid out as a bundle, only dir counts.
func (o *Overlay) Source(dir string) (*Source, error) {
	name := "overlay " + o.Path
	if o.Single {
		file := o.Files.Names()[0]
		data, err := o.Files.Read(file)
		if err != nil {
			return nil, err
		}
		return FromFile(name, file, data)
	}
	if !layout.HasOverlays(o.Files) && !o.Files.Has(bundle.ProviderFile) {
		dir = ""
	}
	source, err := FromBundle(name, o.Files, dir)
	if source == nil && err == nil {
		err = fmt.Errorf("%s has no overlay files in %s/", name, filepath.Join(o.Path, dir))
	}
	return source, err
}
