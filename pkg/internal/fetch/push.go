package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"sync"
	"time"

	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// uploads is the number of an artifact's blobs that are uploaded at once.
const uploads = 8

// Destination reads a reference to push to. One without a tag gets version.
func Destination(destination, version string) (registry.Reference, error) {
	ref, err := source.Reference(destination, version)
	if err == nil && ref.ValidateReferenceAsTag() != nil {
		err = fmt.Errorf("%s: push to a tag, not to a digest", destination)
	}
	return ref, err
}

// Push uploads an artifact and returns oci://REF@DIGEST.
func (f *Fetcher) Push(ctx context.Context, packed *oci.Packed, destination, version string) (string, error) {
	ref, err := Destination(destination, version)
	if err != nil {
		return "", err
	}
	artifact := Packed(destination, packed)
	artifact.Tag, artifact.IsRelease = ref.Reference, packed.Type == oci.BundleType
	return fmt.Sprintf("oci://%s@%s", ref, artifact.Root.Digest), f.Send(ctx, artifact, ref)
}

// Send uploads what a registry lacks of an artifact. The tag moves last, so a failure leaves it as it was.
func (f *Fetcher) Send(ctx context.Context, artifact Artifact, to registry.Reference) error {
	to.Repository, to.Reference = path.Join(to.Repository, artifact.Path), artifact.Tag
	repository, err := f.repository(to)
	if err != nil {
		return err
	}
	if err := artifact.CopyTo(ctx, serialStore{Repository: repository, uploads: &f.uploads}); err != nil {
		if failed, ok := errors.AsType[*oras.CopyError](err); ok && failed.Origin == oras.CopyErrorOriginSource || isAltered(err) {
			return fmt.Errorf("%s: %w", artifact.Name, err)
		}
		return explainRegistry(to, err)
	}
	if artifact.Tag == "" {
		return nil
	}
	if (artifact.Path != "" || artifact.IsRelease) && !artifact.IsLegacySignature() {
		if present, err := repository.Resolve(ctx, artifact.Tag); err == nil && present.Digest != artifact.Root.Digest {
			f.Notify.Warnf("the tag %s moves from %s to %s, so all who name it without a digest get other content", to, present.Digest, artifact.Root.Digest)
		}
	}
	manifest, err := content.FetchAll(ctx, artifact.From, artifact.Root)
	if err == nil {
		err = repository.PushReference(ctx, artifact.Root, bytes.NewReader(manifest), artifact.Tag)
	}
	return explainRegistry(to, err)
}

// A serialStore uploads each blob once, however many artifacts share it. While a registry takes a blob a second
// time, it may refuse a manifest that names the first.
type serialStore struct {
	*remote.Repository
	uploads *syncx.Memo[string, *upload]
}

// An upload has the repositories that got one blob.
type upload struct {
	sync.Mutex
	done map[string]bool
}

func (s serialStore) Push(ctx context.Context, blob ocispec.Descriptor, body io.Reader) error {
	state, _ := s.uploads.Get(s.Reference.Registry+" "+blob.Digest.String(), func() (*upload, error) { return &upload{done: map[string]bool{}}, nil })
	state.Lock()
	defer state.Unlock()
	if state.done[s.Reference.Repository] {
		return nil
	}
	err := s.Repository.Push(ctx, blob, body)
	state.done[s.Reference.Repository] = err == nil
	return err
}

// CopyTo copies what a store lacks of the artifact, and resumes when a transfer breaks off.
func (a Artifact) CopyTo(ctx context.Context, store content.Storage) (err error) {
	for attempt := range transfers {
		time.Sleep(time.Duration(attempt) * 300 * time.Millisecond)
		err = oras.CopyGraph(ctx, verifiedStore{a.From}, store, a.Root, oras.CopyGraphOptions{Concurrency: uploads})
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
