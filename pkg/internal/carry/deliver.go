package carry

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/parallel"
)

// groupsAtOnce is the number of bundles or images that travel side by side.
const groupsAtOnce = 4

// deliver sends every parcel, and returns them in a fixed order.
func (l *Load) deliver(tag string, send func(fetch.Parcel) error) ([]fetch.Parcel, error) {
	var groups [][]fetch.Parcel
	for _, key := range slices.Sorted(maps.Keys(l.groups)) {
		groups = append(groups, l.groups[key])
	}
	var done atomic.Int64
	sendAll := func(group []fetch.Parcel) (struct{}, error) {
		for _, parcel := range group {
			if err := send(parcel); err != nil {
				return struct{}{}, fmt.Errorf("%w\nthe same command takes the copy up where it stopped", err)
			}
		}
		l.fetcher.Notify.Progress("Copying", int(done.Add(1)), len(groups)+1)
		return struct{}{}, nil
	}
	if _, err := parallel.Map(groupsAtOnce, groups, sendAll); err != nil {
		return nil, err
	}
	l.top[0].Tag = tag
	_, err := sendAll(l.top)
	return slices.Concat(append(groups, l.top)...), err
}

// ToRegistry puts the load in one repository, and each container image in one below it. It returns
// oci://REF@DIGEST.
func (l *Load) ToRegistry(ctx context.Context, to registry.Reference) (string, error) {
	_, err := l.deliver(to.Reference, func(parcel fetch.Parcel) error { return l.fetcher.Send(ctx, parcel, to) })
	return fmt.Sprintf("oci://%s@%s", to, l.top[0].Root.Digest), err
}

// ToArchive writes the load as a tar file of an OCI layout. The blobs gather in a folder beside it,
// where a later run finds those of one that failed.
func (l *Load) ToArchive(ctx context.Context, file string) error {
	dir := file + ".partial"
	staged, err := oci.NewStorage(dir)
	if err != nil {
		return err
	}
	parcels, err := l.deliver(fetch.ArchiveTag, func(parcel fetch.Parcel) error {
		if err := parcel.CopyTo(ctx, staged); err != nil {
			return fmt.Errorf("%s: %w", parcel.Name, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = fileset.ReplaceWith(file, 0o644, func(out *os.File) error { return writeLayout(ctx, out, staged, parcels) })
	switch {
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, content.ErrTrailingData), errors.Is(err, errdef.ErrNotFound):
		return errors.Join(fmt.Errorf("%s was damaged, and is removed; run the command again: %w", dir, err), os.RemoveAll(dir))
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", file, err)
	}
	return os.RemoveAll(dir)
}

// writeLayout writes only what the parcels name, and no times, so the same load gives the same bytes.
func writeLayout(ctx context.Context, out io.Writer, staged content.Fetcher, parcels []fetch.Parcel) error {
	w := layoutWriter{tar: tar.NewWriter(out), staged: staged, written: map[digest.Digest]bool{}}
	index := ocispec.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageIndex}
	for _, parcel := range parcels {
		entry := ocispec.Descriptor{MediaType: parcel.Root.MediaType, Digest: parcel.Root.Digest, Size: parcel.Root.Size}
		switch {
		case parcel.Tag == "":
		case parcel.Path == "" || parcel.IsLegacySignature():
			entry.Annotations = map[string]string{ocispec.AnnotationRefName: parcel.Tag}
		default:
			entry.Annotations = map[string]string{ocispec.AnnotationRefName: parcel.Name}
		}
		index.Manifests = append(index.Manifests, entry)
		if err := w.graph(ctx, entry); err != nil {
			return err
		}
	}
	entries, indexErr := json.Marshal(index)
	version, err := json.Marshal(ocispec.ImageLayout{Version: ocispec.ImageLayoutVersion})
	// These go last, so that an archive that was cut short does not open at all.
	return cmp.Or(indexErr, err,
		w.file(ocispec.ImageLayoutFile, int64(len(version)), bytes.NewReader(version)),
		w.file(ocispec.ImageIndexFile, int64(len(entries)), bytes.NewReader(entries)), w.tar.Close())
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
	if err := cmp.Or(ctx.Err(), w.file(name, node.Size, verified), verified.Verify()); err != nil {
		return err
	}
	successors, err := content.Successors(ctx, w.staged, node)
	for _, next := range successors {
		// The layers of Windows' base images stay at their own addresses.
		if err == nil && (len(next.URLs) == 0 || !strings.Contains(next.MediaType, "foreign") && !strings.Contains(next.MediaType, "nondistributable")) {
			err = w.graph(ctx, next)
		}
	}
	return err
}

func (w layoutWriter) file(name string, size int64, body io.Reader) error {
	err := w.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: size})
	if err == nil {
		_, err = io.Copy(w.tar, body)
	}
	return err
}
