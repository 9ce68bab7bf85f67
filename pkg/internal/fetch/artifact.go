package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/signature"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/images"
)

// An Artifact is a manifest with all that it names, ready to be sent on unchanged.
type Artifact struct {
	// Name says what it is, in messages.
	Name string
	From content.ReadOnlyStorage
	Root ocispec.Descriptor
	// Path is the repository below the destination's, or "". Tag is "" for a referrer.
	Path, Tag string
	// IsRelease says that users expect the tag to stay where it is, and KeepsTag that it must.
	IsRelease, KeepsTag bool
	// isArchived says that From is a file.
	isArchived bool
}

// keepTag returns a tag that keeps a manifest from a registry's garbage collection.
func keepTag(root ocispec.Descriptor) string { return "lcm-" + root.Digest.Encoded() }

// IsLegacySignature reports whether the artifact is one that cosign finds by its tag.
func (a Artifact) IsLegacySignature() bool {
	return strings.HasPrefix(a.Tag, "sha") && strings.HasSuffix(a.Tag, ".sig")
}

// Packed returns the Artifact for files that lcm packed itself.
func Packed(name string, packed *oci.Packed) Artifact {
	return Artifact{Name: name, From: packed, Root: packed.Manifest.Descriptor, Tag: keepTag(packed.Manifest.Descriptor)}
}

// Artifacts returns content with its signatures: an image as it is, and anything else packed.
func (c *Content) Artifacts(ctx context.Context, name string) ([]Artifact, error) {
	if c.image != nil {
		return c.image.artifacts(ctx, c.Digest.String())
	}
	files, err := c.WholeFiles()
	if err != nil {
		return nil, err
	}
	packed, err := oci.Pack(oci.BundleType, files, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return []Artifact{Packed(name, packed)}, nil
}

// CopiedArtifacts returns a manifest of a copy, with its signatures.
func (f *Fetcher) CopiedArtifacts(ctx context.Context, from *Copy, manifest digest.Digest) ([]Artifact, error) {
	return (&image{Fetcher: f, location: from.location}).artifacts(ctx, manifest.String())
}

// ImageArtifacts returns a container image, for all its platforms and with its signatures: from the
// first of the copies that holds it, else from its registry. pin may be "".
func (f *Fetcher) ImageArtifacts(ctx context.Context, name string, pin digest.Digest, copies []*Copy) (artifacts []Artifact, err error) {
	repository, version := images.Split(name)
	im := &image{Fetcher: f}
	holdsIt := func(c *Copy) bool { return c.manifestOf(name) != "" && (pin == "" || c.manifestOf(name) == pin) }
	if index := slices.IndexFunc(copies, holdsIt); index >= 0 {
		im.location = copies[index].location
		im.ref.Repository += "/" + imagePath(name)
		im.ref.Reference = copies[index].manifestOf(name).String()
	} else {
		im.ref, err = source.Reference(f.Config.Mirror("oci://"+repository+version), "latest")
		if err != nil {
			return nil, fmt.Errorf("image %s: %w", name, err)
		}
	}
	artifacts, err = im.artifacts(ctx, cmp.Or(pin.String(), im.ref.Reference))
	if err != nil {
		return nil, fmt.Errorf("image %s: %w", name, err)
	}
	for i := range artifacts {
		artifacts[i].Name, artifacts[i].Path = name, imagePath(name)
	}
	// A runtime ignores the tag beside a digest, and another image may have the same one.
	if !strings.Contains(version, "@") {
		artifacts[0].Tag = cmp.Or(strings.TrimPrefix(version, ":"), "latest")
	}
	return artifacts, nil
}

// ImageDigest returns what the name of a container image stands for now.
func (f *Fetcher) ImageDigest(ctx context.Context, name string, copies []*Copy) (digest.Digest, error) {
	artifacts, err := f.ImageArtifacts(ctx, name, "", copies)
	if err != nil {
		return "", err
	}
	return artifacts[0].Root.Digest, nil
}

// artifacts returns a manifest, followed by those attached to it: signatures, attestations and the like.
func (im *image) artifacts(ctx context.Context, reference string) ([]Artifact, error) {
	store, err := im.store(ctx)
	if err != nil {
		return nil, err
	}
	root, err := store.Resolve(ctx, reference)
	if err != nil {
		return nil, im.explain(err)
	}
	from := cachedStore{ReadOnlyStorage: store, cache: im.Cache}
	artifacts := []Artifact{{Name: im.String(), From: from, Root: root, Tag: keepTag(root), isArchived: im.archive != ""}}
	// No filter on the type: without the referrers API, cosign labels its bundles as empty.
	referrers, err := registry.Referrers(ctx, store, root, "")
	if err != nil {
		return nil, im.explain(err)
	}
	for _, referrer := range referrers {
		artifacts = append(artifacts, Artifact{Name: im.String(), From: from, Root: referrer})
	}
	tag := signature.LegacyTag(root.Digest)
	legacy, err := store.Resolve(ctx, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		return artifacts, nil
	}
	return append(artifacts, Artifact{Name: im.String(), From: from, Root: legacy, Tag: tag}), im.explain(err)
}
