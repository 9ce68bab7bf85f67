package airgap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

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
			switch err := send(artifact); {
			case errors.Is(err, fetch.ErrImmutable), errors.Is(err, fetch.ErrPartial):
				return struct{}{}, err
			case err != nil:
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
		if err := artifact.CopyTo(ctx, sparseStore{Storage: staged, omitted: p.omitted}); err != nil {
			return artifact.SourceError(err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = fileset.ReplaceWith(file, dir, fileset.ModeFor(file, false), func(out *os.File) error {
		return writeLayout(ctx, out, staged, artifacts, p.omitted)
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
