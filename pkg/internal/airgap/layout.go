package airgap

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
)

// writeLayout writes only what the artifacts name, and no times, so the same plan gives the same bytes.
func writeLayout(ctx context.Context, out io.Writer, staged content.Fetcher, artifacts []fetch.Artifact,
	omitted map[digest.Digest]bool,
) error {
	w := layoutWriter{tar: tar.NewWriter(out), staged: staged, written: map[digest.Digest]bool{}}
	maps.Copy(w.written, omitted)
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	for _, artifact := range artifacts {
		entry := ocispec.Descriptor{MediaType: artifact.Root.MediaType, Digest: artifact.Root.Digest, Size: artifact.Root.Size}
		switch {
		case artifact.Tag == "":
		case artifact.Path == "" || artifact.IsLegacySignature():
			entry.Annotations = map[string]string{ocispec.AnnotationRefName: artifact.Tag}
		default:
			entry.Annotations = map[string]string{ocispec.AnnotationRefName: artifact.Name}
		}
		index.Manifests = append(index.Manifests, entry)
		if err := w.graph(ctx, entry); err != nil {
			return err
		}
	}
	// These go last, so that an archive that was cut short does not open at all.
	if err := w.jsonFile(ocispec.ImageLayoutFile, ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion}); err != nil {
		return err
	}
	if err := w.jsonFile(ocispec.ImageIndexFile, index); err != nil {
		return err
	}
	return w.tar.Close()
}

type layoutWriter struct {
	tar     *tar.Writer
	staged  content.Fetcher
	written map[digest.Digest]bool
}

// graph writes a blob and all that it names, each once.
func (w layoutWriter) graph(ctx context.Context, node ocispec.Descriptor) error {
	if w.written[node.Digest] {
		return nil
	}
	w.written[node.Digest] = true
	body, err := w.staged.Fetch(ctx, node)
	if err != nil {
		return err
	}
	defer body.Close()
	verified := content.NewVerifyReader(body, node)
	name := path.Join(ocispec.ImageBlobsDir, node.Digest.Algorithm().String(), node.Digest.Encoded())
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.file(name, node.Size, verified); err != nil {
		return err
	}
	if err := verified.Verify(); err != nil {
		return err
	}
	successors, err := content.Successors(ctx, w.staged, node)
	if err != nil {
		return err
	}
	for _, next := range successors {
		if isForeignLayer(next) {
			continue
		}
		if err := w.graph(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// isForeignLayer reports whether a layer stays at its own address, as those of Windows' base images do.
func isForeignLayer(layer ocispec.Descriptor) bool {
	return len(layer.URLs) > 0 && (strings.Contains(layer.MediaType, "foreign") || strings.Contains(layer.MediaType, "nondistributable"))
}

func (w layoutWriter) jsonFile(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.file(name, int64(len(data)), bytes.NewReader(data))
}

func (w layoutWriter) file(name string, size int64, body io.Reader) error {
	err := w.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size})
	if err == nil {
		_, err = io.Copy(w.tar, body)
	}
	return err
}
