package airgap

import (
	"context"
	"maps"
	"slices"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// OmitHeld makes an archive leave out the layers of container images that an earlier copy has. A registry keeps layers by
// repository, so the earlier copy must have one in each repository that needs it. Manifests and bundles always stay.
func (p *CopyPlan) OmitHeld(ctx context.Context, earlier *fetch.Copy) error {
	old, err := syncx.Map(syncx.Network, slices.Sorted(maps.Keys(earlier.Images)), func(name string) ([]fetch.Artifact, error) {
		return p.fetcher.ImageArtifacts(ctx, name, "", []*fetch.Copy{earlier})
	})
	if err != nil {
		return err
	}
	held, err := layersOf(ctx, slices.Concat(old...))
	if err != nil {
		return err
	}
	needed, err := layersOf(ctx, slices.Concat(append(slices.Collect(maps.Values(p.groups)), p.top)...))
	p.omitted = map[digest.Digest]bool{}
	for blob := range needed {
		isOmitted, isSeen := p.omitted[blob.digest]
		p.omitted[blob.digest] = held[blob] && (isOmitted || !isSeen)
	}
	return err
}

// A layer is a blob in one repository of a copy.
type layer struct {
	path   string
	digest digest.Digest
}

func layersOf(ctx context.Context, artifacts []fetch.Artifact) (map[layer]bool, error) {
	lists, err := syncx.Map(syncx.Network, artifacts, func(artifact fetch.Artifact) (leaves []layer, _ error) {
		for queue := []ocispec.Descriptor{artifact.Root}; len(queue) > 0; queue = queue[1:] {
			children, err := content.Successors(ctx, artifact.From, queue[0])
			if err != nil {
				return nil, artifact.SourceError(err)
			}
			queue = append(queue, children...)
			if len(children) == 0 && queue[0].Digest != artifact.Root.Digest {
				leaves = append(leaves, layer{path: artifact.Path, digest: queue[0].Digest})
			}
		}
		return leaves, nil
	})
	found := map[layer]bool{}
	for _, leaf := range slices.Concat(lists...) {
		found[leaf] = true
	}
	return found, err
}

// A sparseStore claims to have some blobs, so that they are not copied to it.
type sparseStore struct {
	content.Storage
	omitted map[digest.Digest]bool
}

func (s sparseStore) Exists(ctx context.Context, target ocispec.Descriptor) (bool, error) {
	if s.omitted[target.Digest] {
		return true, nil
	}
	return s.Storage.Exists(ctx, target)
}
