package state

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Overlay is a copy of an --overlay.
type Overlay struct {
	Path   string            `json:"path"`
	Single bool              `json:"single,omitempty"`
	Files  map[string][]byte `json:"files"`
	// Providers are those that it changed, on a management cluster.
	Providers []string `json:"providers,omitempty"`
}

func copyOf(overlay *yttplan.Overlay) (Overlay, error) {
	copied := Overlay{
		Path: filepath.ToSlash(filepath.Clean(overlay.Path)), Single: overlay.Single, Providers: overlay.Providers,
		Files: map[string][]byte{},
	}
	for name, file := range overlay.Files {
		data, err := file.Read()
		if err != nil {
			return Overlay{}, err
		}
		copied.Files[name] = data
	}
	return copied, nil
}

// Open returns the overlay for rendering.
func (o Overlay) Open() *yttplan.Overlay {
	overlay := &yttplan.Overlay{Path: o.Path, Single: o.Single, Files: fileset.Set{}, Providers: o.Providers}
	for name, data := range o.Files {
		overlay.Files[name] = fileset.Bytes(data)
	}
	return overlay
}

// Merge returns the kept overlays and then the given ones. A given one replaces the kept one with its path.
// Failing that, it replaces a kept one that has the same files and whose own path is not given.
func (r *Record) Merge(given []*yttplan.Overlay) ([]Overlay, error) {
	merged := slices.Clone(r.Overlays)
	copies, err := syncx.Map(1, given, copyOf)
	if err != nil {
		return nil, err
	}
	isGiven := func(kept Overlay) bool {
		return slices.ContainsFunc(copies, func(copied Overlay) bool { return copied.Path == kept.Path })
	}
	for _, copied := range copies {
		index := slices.IndexFunc(merged, func(kept Overlay) bool { return kept.Path == copied.Path })
		if index < 0 {
			isRenamed := func(kept Overlay) bool { return !isGiven(kept) && reflect.DeepEqual(kept.Files, copied.Files) }
			index = slices.IndexFunc(merged, isRenamed)
		}
		if index < 0 {
			merged = append(merged, copied)
		} else {
			merged[index] = copied
		}
	}
	return merged, nil
}

// OverlaysWith returns the stored overlays, less those that are removed, and then the given ones. A given one
// takes the place of a stored one that has its path, or else its content, or else its base name.
func (r *Revision) OverlaysWith(given []*yttplan.Overlay, remove []string, notify *message.Notifier) ([]*yttplan.Overlay, error) {
	stored := slices.Clone(r.Overlays)
	for _, name := range remove {
		index, err := findOverlay(stored, name)
		if err != nil {
			return nil, err
		}
		stored = slices.Delete(stored, index, index+1)
	}
	copies, err := syncx.Map(1, given, copyOf)
	if err != nil {
		return nil, err
	}
	merged := make([]*yttplan.Overlay, len(stored))
	for i, overlay := range stored {
		merged[i] = overlay.Open()
	}
	placed, taken := make([]bool, len(given)), make([]bool, len(stored))
	for _, matches := range []func(a, b Overlay) bool{samePath, holdsFilesOf, sameName} {
		for i, copied := range copies {
			for j, old := range stored {
				if placed[i] || taken[j] || !matches(copied, old) {
					continue
				}
				merged[j], placed[i], taken[j] = given[i], true, true
				if copied.Path != old.Path && !holdsFilesOf(copied, old) {
					notify.Warnf("the overlay %s takes the place of the stored %s, which has its name; to have both, pass both",
						copied.Path, old.Path)
				}
			}
		}
	}
	for i, overlay := range given {
		if !placed[i] {
			merged = append(merged, overlay)
		}
	}
	return merged, nil
}

func samePath(a, b Overlay) bool { return a.Path == b.Path }

func sameName(a, b Overlay) bool { return path.Base(a.Path) == path.Base(b.Path) }

// sameFiles reports whether two overlays have the same content. The name of a single file does not count.
func sameFiles(a, b Overlay) bool {
	if a.Single && b.Single && reflect.DeepEqual(slices.Collect(maps.Values(a.Files)), slices.Collect(maps.Values(b.Files))) {
		return true
	}
	return reflect.DeepEqual(a.Files, b.Files)
}

// holdsFilesOf reports whether a given overlay has all the files of a stored one. It may have more, since
// only the files that were read are stored.
func holdsFilesOf(given, stored Overlay) bool {
	for name, data := range stored.Files {
		if !slices.Equal(given.Files[name], data) {
			return sameFiles(given, stored)
		}
	}
	return true
}

// findOverlay finds a stored overlay by its path, or by a base name that only it has.
func findOverlay(stored []Overlay, name string) (int, error) {
	name = filepath.ToSlash(filepath.Clean(name))
	var paths []string
	var named []int
	for i, overlay := range stored {
		if overlay.Path == name {
			return i, nil
		}
		if path.Base(overlay.Path) == path.Base(name) {
			named = append(named, i)
		}
		paths = append(paths, overlay.Path)
	}
	if len(named) != 1 {
		return 0, fmt.Errorf("to be removed, %s must name exactly one of the cluster's overlays (it has: %s)", name, message.List(paths))
	}
	return named[0], nil
}
