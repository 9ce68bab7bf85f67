package airgap

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	ocilayout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// groupsAtOnce is the number of bundles or images that are copied in parallel.
const groupsAtOnce = 4

// deliver sends every artifact, and returns them in a fixed order.
func (p *CopyPlan) deliver(tag string, send func(fetch.Artifact) error) ([]fetch.Artifact, error) {
	var groups [][]fetch.Artifact
	for _, key := range slices.Sorted(maps.Keys(p.groups)) {
		groups = append(groups, p.groups[key])
	}
	var done atomic.Int64
	sendAll := func(group []fetch.Artifact) (struct{}, error) {
		for _, artifact := range group {
			if err := send(artifact); err != nil {
				return struct{}{}, fmt.Errorf("%w\nthe same command takes the copy up where it stopped", err)
			}
		}
		p.fetcher.Notify.Progress("Copying", int(done.Add(1)), len(groups)+1)
		return struct{}{}, nil
	}
	if _, err := syncx.Map(groupsAtOnce, groups, sendAll); err != nil {
		return nil, err
	}
	p.top[0].Tag = tag
	_, err := sendAll(p.top)
	return slices.Concat(append(groups, p.top)...), err
}

// ToRegistry puts the copy in one repository, and each container image in one below it. It returns
// oci://REF@DIGEST.
func (p *CopyPlan) ToRegistry(ctx context.Context, to registry.Reference) (string, error) {
	_, err := p.deliver(to.Reference, func(artifact fetch.Artifact) error { return p.fetcher.Send(ctx, artifact, to) })
	return fmt.Sprintf("oci://%s@%s", to, p.top[0].Root.Digest), err
}

// ToArchive writes the copy as a tar file of an OCI layout. The blobs gather in a folder beside it,
// where a later run finds those of one that failed.
func (p *CopyPlan) ToArchive(ctx context.Context, file string) error {
	file, err := fileset.Follow(file)
	if err != nil {
		return err
	}
	dir := file + ".partial"
	lock, err := fileset.LockFolder(ctx, dir)
	if err != nil {
		return err
	}
	defer lock.Unlock()
	// A blob that a killed run was downloading cannot be taken up.
	if err := os.RemoveAll(filepath.Join(dir, "ingest")); err != nil {
		return err
	}
	staged, err := ocilayout.NewStorage(dir)
	if err != nil {
		return err
	}
	artifacts, err := p.deliver(fetch.ArchiveTag, func(artifact fetch.Artifact) error {
		if err := artifact.CopyTo(ctx, staged); err != nil {
			return fmt.Errorf("%s: %w", artifact.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = fileset.ReplaceWith(file, dir, fileset.ModeFor(file, false), func(out *os.File) error {
		return writeLayout(ctx, out, staged, artifacts)
	})
	switch {
	case isDamaged(err):
		return errors.Join(fmt.Errorf("%s was damaged, and is removed; run the command again: %w", dir, err), os.RemoveAll(dir))
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return os.RemoveAll(dir)
}

// isDamaged reports whether a staged blob is missing, or is not what its descriptor says.
func isDamaged(err error) bool {
	return errors.Is(err, content.ErrMismatchedDigest) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, content.ErrTrailingData) || errors.Is(err, errdef.ErrNotFound)
}

// writeLayout writes only what the artifacts name, and no times, so the same plan gives the same bytes.
func writeLayout(ctx context.Context, out io.Writer, staged content.Fetcher, artifacts []fetch.Artifact) error {
	w := layoutWriter{tar: tar.NewWriter(out), staged: staged, written: map[digest.Digest]bool{}}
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
	for _, next := range successors {
		if err == nil && !isForeignLayer(next) {
			err = w.graph(ctx, next)
		}
	}
	return err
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
