package airgap

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
)

// ParsePlatform reads OS/ARCH or OS/ARCH/VARIANT.
func ParsePlatform(text string) (ocispec.Platform, error) {
	parts := strings.Split(strings.ToLower(strings.TrimSpace(text)), "/")
	if len(parts) < 2 || len(parts) > 3 || slices.Contains(parts, "") {
		return ocispec.Platform{}, fmt.Errorf("the platform %q is not one such as linux/amd64 or linux/arm/v7", text)
	}
	parts = append(parts, "")
	return ocispec.Platform{OS: parts[0], Architecture: parts[1], Variant: parts[2]}, nil
}

// onPlatforms returns a container image with an index of only some platforms. The signatures of the whole index do not hold
// for that, so they are left out.
func (p *CopyPlan) onPlatforms(ctx context.Context, artifacts []fetch.Artifact, platforms []ocispec.Platform) ([]fetch.Artifact, error) {
	image := artifacts[0]
	data, err := content.FetchAll(ctx, image.From, image.Root)
	var index ocispec.Index
	if err == nil {
		err = json.Unmarshal(data, &index)
	}
	if err != nil {
		return nil, image.SourceError(err)
	}
	all := len(index.Manifests)
	index.Manifests = slices.DeleteFunc(index.Manifests, func(child ocispec.Descriptor) bool {
		return !slices.ContainsFunc(platforms, func(wanted ocispec.Platform) bool { return isFor(child, wanted) })
	})
	for _, wanted := range platforms {
		if len(index.Manifests) > 0 &&
			!slices.ContainsFunc(index.Manifests, func(child ocispec.Descriptor) bool { return isFor(child, wanted) }) {
			p.fetcher.Notify.Warnf("%s has nothing for %s", image.Name, path.Join(wanted.OS, wanted.Architecture, wanted.Variant))
		}
	}
	switch len(index.Manifests) {
	case all:
		return artifacts, nil
	case 0:
		return nil, fmt.Errorf("image %s is for none of the given platforms", image.Name)
	}
	if data, err = json.Marshal(index); err != nil {
		return nil, err
	}
	image.Root = content.NewDescriptorFromBytes(image.Root.MediaType, data)
	image.From = withIndex{ReadOnlyStorage: image.From, root: image.Root, data: data}
	return []fetch.Artifact{image}, nil
}

func isFor(child ocispec.Descriptor, wanted ocispec.Platform) bool {
	own := child.Platform
	if own == nil {
		return true
	}
	// An arm64 without a variant is v8.
	fitsVariant := wanted.Variant == "" || wanted.Variant == own.Variant || wanted.Variant+own.Variant == "v8"
	return wanted.OS == own.OS && wanted.Architecture == own.Architecture && fitsVariant
}

// withIndex is a store with one more manifest.
type withIndex struct {
	content.ReadOnlyStorage
	root ocispec.Descriptor
	data []byte
}

func (s withIndex) Fetch(ctx context.Context, target ocispec.Descriptor) (io.ReadCloser, error) {
	if target.Digest == s.root.Digest {
		return io.NopCloser(bytes.NewReader(s.data)), nil
	}
	return s.ReadOnlyStorage.Fetch(ctx, target)
}
