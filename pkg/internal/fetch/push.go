package fetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"sync"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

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
		if isSourceFault(err) {
			return fmt.Errorf("%s: %w", artifact.Name, err)
		}
		return explainRegistry(to, err)
	}
	if artifact.Tag == "" {
		return nil
	}
	if (artifact.Path != "" || artifact.IsRelease) && !artifact.IsLegacySignature() {
		if present, err := repository.Resolve(ctx, artifact.Tag); err == nil && present.Digest != artifact.Root.Digest {
			f.Notify.Warnf("the tag %s moves from %s to %s, so all who name it without a digest get other content",
				to, present.Digest, artifact.Root.Digest)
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

// An upload records which repositories of a registry have received a blob.
type upload struct {
	sync.Mutex
	done map[string]bool
}

func (s serialStore) Push(ctx context.Context, blob ocispec.Descriptor, body io.Reader) error {
	key := s.Reference.Registry + " " + blob.Digest.String()
	state, _ := s.uploads.Get(key, func() (*upload, error) { return &upload{done: map[string]bool{}}, nil }) // this cannot fail
	state.Lock()
	defer state.Unlock()
	if state.done[s.Reference.Repository] {
		return nil
	}
	err := s.Repository.Push(ctx, blob, body)
	state.done[s.Reference.Repository] = err == nil
	return err
}
