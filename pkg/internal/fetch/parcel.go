package fetch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/pkg/internal/artifact"
	"github.com/capi-lcm/lcm/pkg/internal/images"
	"github.com/capi-lcm/lcm/pkg/internal/source"
)

// A Parcel is a manifest with all that it names, ready to be sent on unchanged.
type Parcel struct {
	// Name says what it is, in messages.
	Name string
	From content.ReadOnlyStorage
	Root ocispec.Descriptor
	// Path is the repository below the destination's, or "". Tag is "" for a referrer.
	Path, Tag string
}

// keepTag returns a tag that keeps a manifest from a registry's garbage collection.
func keepTag(root ocispec.Descriptor) string { return "lcm-" + root.Digest.Encoded() }

// IsLegacySignature reports whether the parcel is one that cosign finds by its tag.
func (p Parcel) IsLegacySignature() bool {
	return strings.HasPrefix(p.Tag, "sha") && strings.HasSuffix(p.Tag, ".sig")
}

// Packed returns the parcel of an artifact that lcm made.
func Packed(name string, packed *artifact.Packed) Parcel {
	return Parcel{Name: name, From: packed, Root: packed.Manifest.Descriptor, Tag: keepTag(packed.Manifest.Descriptor)}
}

// Parcels returns content with its signatures: an image as it is, and anything else packed.
func (c *Content) Parcels(ctx context.Context, name string) ([]Parcel, error) {
	if c.image != nil {
		return c.image.parcels(ctx, c.Digest.String())
	}
	files, err := c.Files()
	if err != nil {
		return nil, err
	}
	packed, err := artifact.Pack(artifact.BundleType, files, nil)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return []Parcel{Packed(name, packed)}, nil
}

// CopiedParcels returns a manifest of a copy, with its signatures.
func (f *Fetcher) CopiedParcels(ctx context.Context, from *Copy, manifest digest.Digest) ([]Parcel, error) {
	return (&image{Fetcher: f, location: from.location}).parcels(ctx, manifest.String())
}

// ImageParcels returns a container image, for all its platforms and with its signatures: from the
// first of the copies that holds it, else from its registry.
func (f *Fetcher) ImageParcels(ctx context.Context, name string, copies []*Copy) (parcels []Parcel, err error) {
	repository, version := images.Split(name)
	im := &image{Fetcher: f}
	if index := slices.IndexFunc(copies, func(c *Copy) bool { return c.Images[name] != "" }); index >= 0 {
		im.location = copies[index].location
		im.ref.Repository += "/" + imagePath(name)
		im.ref.Reference = copies[index].Images[name].String()
	} else if im.ref, err = source.Reference(f.Config.Mirror("oci://"+repository+version), "latest"); err != nil {
		return nil, fmt.Errorf("image %s: %w", name, err)
	}
	if parcels, err = im.parcels(ctx, im.ref.Reference); err != nil {
		return nil, fmt.Errorf("image %s: %w", name, err)
	}
	for i := range parcels {
		parcels[i].Name, parcels[i].Path = name, imagePath(name)
	}
	// A runtime ignores the tag beside a digest, and another image may have the same one.
	if !strings.Contains(version, "@") {
		parcels[0].Tag = cmp.Or(strings.TrimPrefix(version, ":"), "latest")
	}
	return parcels, nil
}
