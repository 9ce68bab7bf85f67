package oci

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// attestationAnnotation marks the entries of an index that BuildKit adds beside the images.
const attestationAnnotation = "vnd.docker.reference.type"

// Choose returns the entry of an index that holds the files. Files do not depend on a platform,
// so of several the choice is the same on every machine.
func Choose(entries []ocispec.Descriptor) (ocispec.Descriptor, error) {
	var chosen ocispec.Descriptor
	best := 0
	for _, entry := range entries {
		rank := 2
		switch platform := entry.Platform; {
		case entry.Annotations[attestationAnnotation] != "":
			rank = 0
		case entry.ArtifactType == BundleType:
			rank = 4
		case platform != nil && platform.OS == "linux" && platform.Architecture == "amd64":
			rank = 3
		case platform != nil && platform.OS == "unknown":
			rank = 1
		}
		if rank > best {
			chosen, best = entry, rank
		}
	}
	if best == 0 {
		return chosen, errors.New("the index holds no artifact, at most attestations")
	}
	return chosen, nil
}

// isRaw reports whether a manifest's layers are plain files, whatever their bytes look like.
func isRaw(manifest ocispec.Manifest) bool {
	return strings.HasPrefix(manifest.ArtifactType, "application/vnd.lcm.")
}

// CheckLayers refuses a manifest past the limits, before any layer is downloaded.
func CheckLayers(manifest ocispec.Manifest) error {
	var budget fileset.Budget
	for _, layer := range manifest.Layers {
		if err := layer.Digest.Validate(); err != nil {
			return fmt.Errorf("layer %q: %w", layer.Digest, err)
		}
		title, size := layer.Annotations[ocispec.AnnotationTitle], layer.Size
		// An archive may be larger than one file, though not than a bundle.
		for !isRaw(manifest) && path.Ext(title) != ".yaml" && size > fileset.MaxFileSize {
			if err := budget.Spend(title, fileset.MaxFileSize); err != nil {
				return err
			}
			size -= fileset.MaxFileSize
		}
		if err := budget.Spend(cmp.Or(title, layer.Digest.String()), size); err != nil {
			return err
		}
	}
	return nil
}

// Files returns the files in a manifest's layers; a later layer wins. The layers of lcm's own
// artifacts are not read for this.
func Files(manifest ocispec.Manifest, layers []fileset.File) (fileset.Set, error) {
	unpacker := unpacker{files: fileset.Set{}}
	var skipped []string
	for i, layer := range manifest.Layers {
		if !isRaw(manifest) {
			data, err := layers[i].Read()
			if err != nil {
				return nil, err
			}
			if archive, ok := OpenArchive(data); ok {
				if err := unpacker.unpack(archive); err != nil {
					return nil, fmt.Errorf("layer %d: %w", i+1, err)
				}
				continue
			}
		}
		title := layer.Annotations[ocispec.AnnotationTitle]
		if title == "" {
			skipped = append(skipped, layer.MediaType)
			continue
		}
		name, err := unpacker.checkEntry(title, layer.Size)
		if err != nil {
			return nil, err
		}
		if !fileset.Hidden(name) {
			unpacker.files[name] = layers[i]
		}
	}
	if len(unpacker.files) == 0 {
		return nil, fmt.Errorf("the artifact holds no files: it has %s, of which these are neither titled nor tar or tar+gzip: %s",
			message.Count(len(layers), "layer"), message.List(slices.Compact(skipped)))
	}
	return unwrap(unpacker.files), nil
}

// unwrap strips the enclosing folders of a bundle that was packed from a parent folder.
func unwrap(files fileset.Set) fileset.Set {
	inner := files
	for !layout.IsBundle(inner) {
		top, _, isDir := strings.Cut(inner.Names()[0], "/")
		if !isDir || len(inner.Under(top+"/")) != len(inner) {
			return files
		}
		inner = inner.Sub(top + "/")
	}
	return inner
}
