package tkg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// The paths of a TKG folder.
const (
	providersDir = "providers/"
	bomDir       = "bom/"
	configFile   = "config.yaml"
)

// A tree is the files of a TKG folder, or the same from images. lcm only reads it.
type tree struct {
	files fileset.Set
	// dir is the folder, or "".
	dir string
}

// addUnder puts files into target, with a prefix before each name.
func addUnder(target fileset.Set, prefix string, files fileset.Set) {
	for name, file := range files {
		target[prefix+name] = file
	}
}

// folderOf returns the TKG folder that a BOM's folder belongs to, or "".
func folderOf(dir string) string {
	absolute, err := filepath.Abs(dir)
	if dir == "" || err != nil || filepath.Base(absolute) != "bom" {
		return ""
	}
	if info, err := os.Stat(filepath.Join(absolute, "..", providersDir)); err != nil || !info.IsDir() {
		return ""
	}
	return filepath.Dir(absolute)
}

func readFolder(dir string) (*tree, error) {
	t := &tree{files: fileset.Set{}, dir: dir}
	for _, part := range []string{providersDir, bomDir} {
		files, err := fileset.FromFolder(filepath.Join(dir, part))
		if err != nil {
			return nil, err
		}
		addUnder(t.files, part, files)
	}
	return t, nil
}

func pullTree(ctx context.Context, puller *Puller, from *bom) (*tree, error) {
	named := from.component("tanzu-framework").Images["providerTemplateImage"]
	if named.Path == "" {
		return nil, errors.New("it is not in a folder bom/ beside providers/, and names no providerTemplateImage")
	}
	files, err := puller.pull(ctx, from, named)
	if err != nil {
		return nil, fmt.Errorf("the providers image: %w", err)
	}
	if files.Has(providersDir + configFile) {
		files = files.Sub(providersDir)
	}
	t := &tree{files: fileset.Set{}}
	addUnder(t.files, providersDir, files)
	name, file, err := puller.pullTKr(ctx, from, from.Default.Release)
	t.files[bomDir+name] = file
	return t, err
}

// at returns the file or the folder at a path. Of a TKG folder, only what a plan names is ever read:
// the rest holds its user's credentials.
func (t *tree) at(path string) fileset.Set {
	found := fileset.Set{}
	for _, name := range append(t.files.Under(path+"/"), path) {
		if t.files.Has(name) {
			found[name] = t.files[name]
		}
	}
	if len(found) > 0 || t.dir == "" {
		return found
	}
	// What cannot be read is missing, and the plan that names it says so.
	full := filepath.Join(t.dir, path)
	if data, err := fileset.ReadFile(full); err == nil {
		found[path] = fileset.Bytes(data)
	} else if files, err := fileset.FromFolder(full); err == nil {
		if len(files) == 0 {
			files = fileset.Set{"EMPTY": fileset.Bytes(nil)}
		}
		addUnder(found, path+"/", files)
	}
	return found
}

// defaults returns the values in the folder's config.yaml, and the names of the secrets among them,
// which stay out of bundles.
func (t *tree) defaults() (kept map[string]string, secrets []string, err error) {
	if t.dir == "" {
		return nil, nil, nil
	}
	file := filepath.Join(t.dir, configFile)
	data, err := fileset.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	layer, err := values.ParseFile(file, data)
	kept = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(layer)) {
		switch value := layer[name]; {
		case value == nil || value.Structured && value.Key != name:
		case value.HoldsSecret() || encoded.MatchString(value.Text):
			secrets = append(secrets, name)
		default:
			kept[name] = value.Text
		}
	}
	return kept, secrets, err
}
