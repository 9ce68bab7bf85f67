package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/errdef"

	"github.com/capi-lcm/lcm/pkg/internal/artifact"
	"github.com/capi-lcm/lcm/pkg/internal/parallel"
	"github.com/capi-lcm/lcm/pkg/internal/source"
)

// uploads is the number of blobs that go to a registry at once.
const uploads = 8

// Push uploads an artifact and returns oci://REF@DIGEST. The manifest goes last, so a failed push
// leaves the tag as it was. A destination without a tag gets version.
func (f *Fetcher) Push(ctx context.Context, packed *artifact.Packed, destination, version string) (string, error) {
	ref, err := source.Reference(destination, version)
	if err != nil {
		return "", err
	}
	if ref.ValidateReferenceAsTag() != nil {
		return "", fmt.Errorf("%s: push to a tag, not to a digest", destination)
	}
	repository, err := f.Repository(ref)
	if err != nil {
		return "", err
	}
	_, err = parallel.Map(uploads, slices.Collect(maps.Keys(packed.Blobs)), func(d digest.Digest) (bool, error) {
		blob := packed.Blobs[d]
		exists, err := repository.Blobs().Exists(ctx, blob.Descriptor)
		if err == nil && !exists {
			err = repository.Blobs().Push(ctx, blob.Descriptor, bytes.NewReader(blob.Data))
		}
		if errors.Is(err, errdef.ErrAlreadyExists) {
			err = nil
		}
		return exists, err
	})
	if err == nil {
		err = repository.PushReference(ctx, packed.Manifest.Descriptor, bytes.NewReader(packed.Manifest.Data), ref.Reference)
	}
	if err != nil {
		return "", Explain(ref, err)
	}
	return fmt.Sprintf("oci://%s@%s", ref, packed.Manifest.Descriptor.Digest), nil
}
