package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

const (
	emptyBOM = "apiVersion: lcm/v1\nkind: BOM\nmetadata:\n  name: %q\nspec:\n"
	usersBOM = "apiVersion: lcm/v1\nkind: BOM\nmetadata:\n  name: user\nspec:\n  include:\n    - builtin\n"
)

// An Editor changes the BOM file that the user chose, else the user's own.
type Editor struct {
	Loader resolve.Loader
	// Chosen is the BOM in use, or "". Own is the path of the user's own BOM, or "" without a config folder.
	Chosen, Own string
}

func (e Editor) open(ctx context.Context, mayCreate bool) (*File, error) {
	path, initial := e.Chosen, ""
	switch info, err := os.Stat(path); {
	case path == "" && e.Own == "":
		return nil, message.WithHint(errors.New("there is no folder for your BOM"), message.Hint{
			CommandLine: "set HOME or LCM_CONFIG_DIR, or pass --bom FILE",
			API:         "set Options.ConfigDir, or name a file in Options.BOM",
		})
	case path == "":
		path, initial = e.Own, usersBOM
	case path == source.BuiltinBOM || !source.IsPath(path) || source.IsArchive(path):
		return nil, message.WithHint(fmt.Errorf("the BOM %s cannot be edited", path), message.Hint{
			CommandLine: "include it in a file of your own, and pass that as --bom",
			API:         "include it in a file of your own, and pass that as Options.BOM",
		})
	case err == nil && info.IsDir():
		path = filepath.Join(path, resolve.BOMFile)
	case mayCreate && err != nil:
		e.Loader.Fetcher.Notify.Stepf("Starting the new BOM %s, which includes no other.", path)
		initial = fmt.Sprintf(emptyBOM, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	return Open(ctx, path, initial)
}

// load returns a file as it stands, and the BOM that it gives.
func (e Editor) load(ctx context.Context, file *File) ([]byte, *resolve.BOM, error) {
	data, err := file.Bytes()
	if err != nil {
		return nil, nil, err
	}
	loaded, err := e.Loader.LoadEdited(ctx, file.Path, data)
	return data, loaded, err
}

// edit writes a changed file only if it still loads.
func (e Editor) edit(ctx context.Context, mayCreate bool, change func(file *File, before *resolve.BOM) error) error {
	file, err := e.open(ctx, mayCreate)
	if err != nil {
		return err
	}
	defer file.Close()
	unchanged, before, err := e.load(ctx, file)
	if err != nil {
		return err
	}
	if err := change(file, before); err != nil {
		return err
	}
	data, _, err := e.load(ctx, file)
	if err != nil || slices.Equal(data, unchanged) {
		return err
	}
	return file.Save(data)
}

// warnOfImagePins says that a new version's container images are not among those that a BOM pins.
func (e Editor) warnOfImagePins(before *resolve.BOM) {
	if len(before.ImageDigests) > 0 {
		e.Loader.Fetcher.Notify.Warnf("new container images have no pins yet; run `lcm bom lock --images`")
	}
}
