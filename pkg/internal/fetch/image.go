package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const (
	// maxManifestSize is what registries must accept, by the distribution specification.
	maxManifestSize = 4 << 20
	maxIndexDepth   = 4
)

// An image is one reference being read through the cache.
type image struct {
	*Fetcher
	location
	cachedOnly bool
}

// A document is a manifest or an index.
type document struct {
	ocispec.Manifest
	Manifests []ocispec.Descriptor `json:"manifests"`
}

func (f *Fetcher) openImage(ctx context.Context, place string, request Request) (*Content, error) {
	ref, err := source.Reference(place, request.Version)
	if err != nil {
		return nil, err
	}
	return (&image{Fetcher: f, location: location{ref: ref}, cachedOnly: request.CachedOnly}).open(ctx, request.Digest)
}

func (im *image) open(ctx context.Context, pin digest.Digest) (*Content, error) {
	top, data, err := im.resolve(ctx, pin)
	if err != nil {
		return nil, err
	}
	manifest, err := im.descend(ctx, data)
	if err != nil {
		return nil, err
	}
	if err := oci.CheckLayers(manifest); err != nil {
		return nil, fmt.Errorf("%s: %w", im, err)
	}
	layers := make([]fileset.File, len(manifest.Layers))
	for i, layer := range manifest.Layers {
		layers[i] = im.blob(ctx, layer)
	}
	files := sync.OnceValues(func() (fileset.Set, error) {
		set, err := oci.Files(manifest, layers)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", im, err)
		}
		return set, nil
	})
	content := &Content{Digest: top, image: im, Files: sync.OnceValues(func() (fileset.Set, error) {
		if err := im.pull(layers); err != nil {
			return nil, err
		}
		return files()
	})}
	content.IsCopy = manifest.ArtifactType == oci.BOMType && slices.ContainsFunc(manifest.Layers, isIndexLayer)
	if manifest.ArtifactType == oci.BundleType {
		content.Annotations = manifest.Annotations
		content.Listed, err = files()
	}
	return content, err
}

func isIndexLayer(layer ocispec.Descriptor) bool {
	return layer.Annotations[ocispec.AnnotationTitle] == IndexFile
}

// resolve returns the digest and bytes of the manifest or index that the reference stands for.
func (im *image) resolve(ctx context.Context, pin digest.Digest) (digest.Digest, []byte, error) {
	if named, err := im.ref.Digest(); err == nil {
		if pin != "" && pin != named {
			return "", nil, fmt.Errorf("%s: the pin is another digest, %s; keep one of the two", im, pin)
		}
		pin = named
	}
	if pin != "" {
		data, err := im.manifest(ctx, pin)
		if errors.Is(err, errdef.ErrNotFound) && im.ref.Reference != pin.String() {
			err = fmt.Errorf("%s: the pinned digest %s is %w in the registry", im, pin, errdef.ErrNotFound)
			err = message.WithHint(message.NotFound(err), message.Hint{
				CommandLine: "correct it, or run `lcm bom lock --update`",
				API:         "correct it, or call LockBOM with Update",
			})
		}
		if err == nil && im.archive == "" {
			// The ref only describes the cache's content; a pinned run never reads it.
			_ = im.Cache.PutRef(fmt.Sprintf("oci://%s/%s@%s", im.ref.Registry, im.ref.Repository, pin), pin)
		}
		return pin, data, err
	}
	if im.archive != "" {
		data, err := im.pullManifest(ctx, im.ref.Reference)
		return digest.FromBytes(data), data, err
	}
	return im.latest(im.String(), im.cachedOnly, func() ([]byte, error) { return im.pullManifest(ctx, im.ref.Reference) })
}

func (im *image) manifest(ctx context.Context, d digest.Digest) ([]byte, error) {
	if err := d.Validate(); err != nil {
		return nil, fmt.Errorf("%s: digest %q: %w", im, d, err)
	}
	return im.cached(d, 0, func() ([]byte, error) { return im.pullManifest(ctx, d.String()) }).Read()
}

func (im *image) pullManifest(ctx context.Context, reference string) ([]byte, error) {
	return im.transfer(ctx, maxManifestSize, func(store oras.ReadOnlyTarget) (digest.Digest, io.ReadCloser, error) {
		descriptor, body, err := oras.Fetch(ctx, store, reference, oras.FetchOptions{})
		return descriptor.Digest, body, err
	})
}

func (im *image) blob(ctx context.Context, layer ocispec.Descriptor) fileset.File {
	return im.cached(layer.Digest, layer.Size, func() ([]byte, error) {
		if layer.Size == 0 && layer.Digest == digest.FromBytes(nil) {
			return nil, nil
		}
		return im.transfer(ctx, layer.Size, func(store oras.ReadOnlyTarget) (digest.Digest, io.ReadCloser, error) {
			body, err := store.Fetch(ctx, layer)
			return layer.Digest, body, err
		})
	})
}

// A storeOpener is an opener that reads from a registry or an archive.
type storeOpener func(oras.ReadOnlyTarget) (digest.Digest, io.ReadCloser, error)

func (im *image) transfer(ctx context.Context, limit int64, open storeOpener) ([]byte, error) {
	store, err := im.store(ctx)
	if err != nil {
		return nil, err
	}
	data, err := download(limit, func() (digest.Digest, io.ReadCloser, error) { return open(store) })
	return data, im.explain(err)
}

// descend follows indexes to the manifest that holds the files.
func (im *image) descend(ctx context.Context, data []byte) (ocispec.Manifest, error) {
	for range maxIndexDepth {
		var parsed document
		if err := json.Unmarshal(data, &parsed); err != nil {
			return ocispec.Manifest{}, fmt.Errorf("%s: malformed manifest: %w", im, err)
		}
		if parsed.Manifests == nil {
			return parsed.Manifest, nil
		}
		chosen, err := oci.Choose(parsed.Manifests)
		if err != nil {
			return ocispec.Manifest{}, fmt.Errorf("%s: %w", im, err)
		}
		data, err = im.manifest(ctx, chosen.Digest)
		if err != nil {
			return ocispec.Manifest{}, err
		}
	}
	return ocispec.Manifest{}, fmt.Errorf("%s: indexes are nested more than %d deep", im, maxIndexDepth)
}
