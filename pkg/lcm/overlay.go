package lcm

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Overlay is one ytt overlay in Content, or a folder of them in Files. A cluster keeps it by its Name,
// as it keeps another by its path.
type Overlay struct {
	Name    string
	Content []byte
	Files   fs.FS
}

// loadWith is load with overlays: those at paths, and then those in memory.
func (in Values) loadWith(paths []string, inMemory []Overlay) (generate.Inputs, error) {
	loaded, err := in.load()
	if err != nil {
		return loaded, err
	}
	loaded.Overlays, err = syncx.Map(1, paths, yttplan.LoadOverlay)
	if err != nil {
		return loaded, err
	}
	loaded.Paths = append(loaded.Paths, paths...)
	more, err := syncx.Map(1, inMemory, Overlay.load)
	loaded.Overlays = append(loaded.Overlays, more...)
	return loaded, err
}

func (o Overlay) load() (*yttplan.Overlay, error) {
	switch {
	case o.Name == "":
		return nil, errors.New("an Overlay needs a Name")
	case (o.Content == nil) == (o.Files == nil):
		return nil, fmt.Errorf("the Overlay %s needs either Content or Files", o.Name)
	case o.Files == nil:
		return &yttplan.Overlay{Path: o.Name, Single: true, Files: fileset.Set{filepath.Base(o.Name): fileset.Bytes(o.Content)}}, nil
	}
	files, err := fileset.FromFS(o.Files)
	return &yttplan.Overlay{Path: o.Name, Files: files}, err
}
