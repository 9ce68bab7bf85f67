// Package oci converts between sets of files and OCI manifests.
package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// The types of lcm's artifacts, and of their layers.
const (
	BundleType = "application/vnd.lcm.bundle.v1"
	BOMType    = "application/vnd.lcm.bom.v1"
	fileType   = "application/vnd.lcm.file.v1"
)

// The annotations of a bundle's manifest.
const (
	NameAnnotation        = "lcm.provider.name"
	VersionAnnotation     = ocispec.AnnotationVersion
	DescriptionAnnotation = ocispec.AnnotationDescription
	ContractAnnotation    = "lcm.provider.contract"
	PlansAnnotation       = "lcm.provider.plans"
	DefaultPlanAnnotation = "lcm.provider.default-plan"
	// PlanAnnotation is followed by the name of the plan that it describes.
	PlanAnnotation = "lcm.provider.plan."
)

// A Blob is content with its descriptor.
type Blob struct {
	Descriptor ocispec.Descriptor
	Data       []byte
}

// Packed is an artifact that is ready for upload.
type Packed struct {
	Type     string
	Manifest Blob
	Blobs    map[digest.Digest]Blob
}

// Pack makes one raw layer of each file. The manifest holds no time and no file modes, so the
// same files always give the same digest.
func Pack(artifactType string, files fileset.Set, annotations map[string]string) (*Packed, error) {
	empty := ocispec.DescriptorEmptyJSON
	packed := &Packed{Type: artifactType, Blobs: map[digest.Digest]Blob{empty.Digest: {Descriptor: empty, Data: empty.Data}}}
	manifest := ocispec.Manifest{
		Versioned:    specs.Versioned{SchemaVersion: 2},
		MediaType:    ocispec.MediaTypeImageManifest,
		ArtifactType: artifactType,
		Config:       empty,
		Annotations:  annotations,
	}
	for _, name := range files.Names() {
		data, err := files.Read(name)
		if err != nil {
			return nil, err
		}
		layer := content.NewDescriptorFromBytes(fileType, data)
		layer.Annotations = map[string]string{ocispec.AnnotationTitle: name}
		manifest.Layers = append(manifest.Layers, layer)
		packed.Blobs[layer.Digest] = Blob{Descriptor: layer, Data: data}
	}
	if err := CheckLayers(manifest); err != nil {
		return nil, err
	}
	data, err := json.Marshal(manifest)
	packed.Manifest = Blob{Descriptor: content.NewDescriptorFromBytes(manifest.MediaType, data), Data: data}
	return packed, err
}

// PackChart makes the artifact that Helm would push for a chart's metadata and archive.
func PackChart(metadata, archive []byte) (*Packed, error) {
	config := Blob{content.NewDescriptorFromBytes("application/vnd.cncf.helm.config.v1+json", metadata), metadata}
	layer := Blob{content.NewDescriptorFromBytes("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive), archive}
	data, err := json.Marshal(ocispec.Manifest{
		Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest,
		Config: config.Descriptor, Layers: []ocispec.Descriptor{layer.Descriptor},
	})
	return &Packed{
		Type:     config.Descriptor.MediaType,
		Manifest: Blob{content.NewDescriptorFromBytes(ocispec.MediaTypeImageManifest, data), data},
		Blobs:    map[digest.Digest]Blob{config.Descriptor.Digest: config, layer.Descriptor.Digest: layer},
	}, err
}

// Fetch makes an artifact a source for oras.
func (p *Packed) Fetch(_ context.Context, target ocispec.Descriptor) (io.ReadCloser, error) {
	blob, ok := p.Blobs[target.Digest]
	if !ok {
		blob = p.Manifest
	}
	return io.NopCloser(bytes.NewReader(blob.Data)), nil
}

// Exists reports whether a blob is part of the artifact.
func (p *Packed) Exists(_ context.Context, target ocispec.Descriptor) (bool, error) {
	_, ok := p.Blobs[target.Digest]
	return ok || target.Digest == p.Manifest.Descriptor.Digest, nil
}
