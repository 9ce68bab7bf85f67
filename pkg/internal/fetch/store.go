package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	ocilayout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
)

// ArchiveTag names the BOM in an archive.
const ArchiveTag = "bom"

// A location is a reference in a registry, or in an archive.
type location struct {
	ref     registry.Reference
	archive string
}

func (l location) String() string {
	if l.archive != "" {
		return l.archive
	}
	return "oci://" + l.ref.String()
}

func (l location) explain(err error) error {
	if err == nil || l.archive == "" {
		return explainRegistry(l.ref, err)
	}
	return fmt.Errorf("%s is damaged, or `lcm bom copy` did not write it: %w", l.archive, err)
}

func (im *image) store(ctx context.Context) (oras.ReadOnlyGraphTarget, error) {
	if im.archive != "" {
		return im.archives.Get(im.archive, func() (*ocilayout.ReadOnlyStore, error) {
			if _, err := os.Stat(im.archive); err != nil {
				return nil, err
			}
			store, err := ocilayout.NewFromTar(ctx, im.archive)
			return store, im.explain(err)
		})
	}
	if im.cachedOnly {
		return nil, notCached(im.String())
	}
	return im.repository(im.ref)
}

// A cachedStore saves downloading what the cache has.
type cachedStore struct {
	content.ReadOnlyStorage
	cache cache.Cache
}

func (s cachedStore) Fetch(ctx context.Context, target ocispec.Descriptor) (io.ReadCloser, error) {
	if data, ok := s.cache.Blob(target.Digest); ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return s.ReadOnlyStorage.Fetch(ctx, target)
}
