package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
)

// blobsAtOnce is the number of an artifact's blobs that are copied in parallel.
const blobsAtOnce = 8

// CopyTo copies what a store lacks of the artifact, and resumes when a transfer breaks off.
func (a Artifact) CopyTo(ctx context.Context, store content.Storage) (err error) {
	for attempt := range transfers {
		time.Sleep(time.Duration(attempt) * 300 * time.Millisecond)
		err = oras.CopyGraph(ctx, verifiedStore{a.From}, store, a.Root, oras.CopyGraphOptions{Concurrency: blobsAtOnce})
		if !isRetryable(err) {
			break
		}
	}
	return err
}

// isRetryable reports whether another attempt at a copy may succeed. The transport cannot repeat a
// streamed upload, so a busy server is retried here too.
func isRetryable(err error) bool {
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	return transport.Dropped(err) || isAltered(err) || answered && transport.Busy(response.StatusCode)
}

// isSourceFault reports whether a copy failed in reading, and not in writing.
func isSourceFault(err error) bool {
	failed, ok := errors.AsType[*oras.CopyError](err)
	return ok && failed.Origin == oras.CopyErrorOriginSource || isAltered(err)
}

// SourceError explains a failure to read the artifact.
func (a Artifact) SourceError(err error) error {
	if a.isArchived && errors.Is(err, errdef.ErrNotFound) {
		return fmt.Errorf("%s: %w; if it continues an earlier copy, put that one into the same repository first: %w", a.Name, ErrPartial,
			err)
	}
	return fmt.Errorf("%s: %w", a.Name, err)
}

// ErrPartial says that an archive is without a layer that its destination lacks too.
var ErrPartial = errors.New("the archive lacks a layer")

func isAltered(err error) bool { return errors.Is(err, content.ErrMismatchedDigest) }

// A verifiedStore fails a read whose bytes do not have their digest, so that the fault is the source's.
type verifiedStore struct{ content.ReadOnlyStorage }

func (s verifiedStore) Fetch(ctx context.Context, target ocispec.Descriptor) (io.ReadCloser, error) {
	body, err := s.ReadOnlyStorage.Fetch(ctx, target)
	if err != nil {
		return nil, err
	}
	return verifiedBody{reader: content.NewVerifyReader(body, target), Closer: body}, nil
}

type verifiedBody struct {
	reader *content.VerifyReader
	io.Closer
}

func (b verifiedBody) Read(p []byte) (int, error) {
	n, err := b.reader.Read(p)
	if errors.Is(err, io.EOF) {
		err = cmp.Or(b.reader.Verify(), err)
	}
	return n, err
}
