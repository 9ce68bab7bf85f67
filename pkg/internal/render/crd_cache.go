package render

import (
	"context"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/envsubst"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A crdCache parses the CRDs of each components file once, and keeps the result on disk.
type crdCache struct {
	disk      cache.Cache
	indexes   syncx.Memo[string, []*kinds.Definition]
	plainCRDs syncx.Memo[fileKey, []*kinds.Definition]
}

// plainDefinitions returns a bundle's CRDs before any overlay.
func (c *crdCache) plainDefinitions(ctx context.Context, bundle *resolve.Bundle, policy resolve.FetchPolicy) ([]*kinds.Definition, error) {
	return c.plainCRDs.Get(fileKey{bundle: bundle, policy: policy}, func() ([]*kinds.Definition, error) {
		files, name, err := bundle.FindComponents(ctx, policy)
		if err != nil || name == "" {
			return nil, err
		}
		definitions, err := c.fileDefinitions(files[name], name)
		return definitions, bundle.Wrap(err)
	})
}

func (c *crdCache) fileDefinitions(file fileset.File, name string) ([]*kinds.Definition, error) {
	key, err := file.Fingerprint()
	if err != nil {
		return nil, err
	}
	return c.index(key, func() ([]*manifest.Object, error) { return ReadCRDs(fileset.Set{name: file}, name) })
}

// index returns the definitions among some objects, from the cache if key was seen before.
// Parsing a components file takes many times as long as the rest of a run.
func (c *crdCache) index(key string, objects func() ([]*manifest.Object, error)) ([]*kinds.Definition, error) {
	name := indexPrefix + key
	return c.indexes.Get(name, func() ([]*kinds.Definition, error) {
		if data, ok := c.disk.Get(name); ok {
			if definitions, err := kinds.Decode(data); err == nil {
				return definitions, nil
			}
		}
		found, err := objects()
		if err != nil {
			return nil, err
		}
		definitions, err := kinds.Define(found)
		if err != nil {
			return nil, err
		}
		data, err := kinds.Encode(definitions)
		if err == nil {
			_ = c.disk.Put(name, data) // without the cache, the next run is only slower
		}
		return definitions, err
	})
}

// indexPrefix starts the cache's name for the CRDs of a components file. It changes with kinds.Encode.
const indexPrefix = "crds/2/"

// ReadCRDs parses only the CRDs of a components file, with its variables at their defaults.
func ReadCRDs(files fileset.Set, name string) ([]*manifest.Object, error) {
	source, err := files.Text(name)
	if err != nil {
		return nil, err
	}
	chunks := slices.DeleteFunc(yamldoc.Split(string(source)), func(chunk yamldoc.Chunk) bool {
		return !strings.Contains(chunk.Text, kinds.CRD.Kind)
	})
	template, err := envsubst.ParseChunks(name, chunks)
	if err != nil {
		return nil, err
	}
	objects, err := template.RenderWithPlaceholders(nil)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return object.GroupKind() != kinds.CRD }), err
}
