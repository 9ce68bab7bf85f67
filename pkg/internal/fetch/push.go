package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"strings"
	"sync"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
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

// Push uploads an artifact and returns oci://REF@DIGEST. Unless it is forced, it refuses to move the tag of a version.
func (f *Fetcher) Push(ctx context.Context, packed *oci.Packed, destination, version string, force bool) (string, error) {
	ref, err := Destination(destination, version)
	if err != nil {
		return "", err
	}
	artifact := Packed(destination, packed)
	artifact.Tag, artifact.IsRelease = ref.Reference, isVersionTag(ref.Reference, version)
	artifact.KeepsTag = artifact.IsRelease && !force
	return fmt.Sprintf("oci://%s@%s", ref, artifact.Root.Digest), f.Send(ctx, artifact, ref)
}

var numberedTag = regexp.MustCompile(`^[vV]?\d`)

// isVersionTag reports whether a tag names one version. v1 and v1.2 are no such tags for the version v1.2.3, whose series they follow.
func isVersionTag(tag, version string) bool {
	return numberedTag.MatchString(tag) && !strings.HasPrefix(label.WithV(version), label.WithV(tag)+".")
}

// Send uploads what a registry lacks of an artifact. The tag moves last, so a failure leaves it as it was.
func (f *Fetcher) Send(ctx context.Context, artifact Artifact, to registry.Reference) error {
	to.Repository, to.Reference = path.Join(to.Repository, artifact.Path), artifact.Tag
	repository, err := f.repository(to)
	if err != nil {
		return err
	}
	// Some registries refuse to look into a repository that does not exist yet, so only the second look must succeed.
	if artifact.KeepsTag {
		if present, err := repository.Resolve(ctx, artifact.Tag); err == nil && present.Digest != artifact.Root.Digest {
			return tagTaken(to, present)
		}
	}
	if err := artifact.CopyTo(ctx, serialStore{Repository: repository, uploads: &f.uploads}); err != nil {
		if isSourceFault(err) {
			return artifact.SourceError(err)
		}
		return explainRegistry(to, err)
	}
	if artifact.Tag == "" {
		return nil
	}
	switch present, err := repository.Resolve(ctx, artifact.Tag); {
	case err != nil && artifact.KeepsTag && !errors.Is(err, errdef.ErrNotFound):
		return explainRegistry(to, err)
	case err != nil:
	// A registry with immutable tags refuses even the same manifest again.
	case present.Digest == artifact.Root.Digest:
		return nil
	case artifact.KeepsTag:
		return tagTaken(to, present)
	case (artifact.Path != "" || artifact.IsRelease) && !artifact.IsLegacySignature():
		f.Notify.Warnf("the tag %s moves from %s to %s, so all who name it without a digest get other content",
			to, present.Digest, artifact.Root.Digest)
	}
	manifest, err := content.FetchAll(ctx, artifact.From, artifact.Root)
	if err == nil {
		err = repository.PushReference(ctx, artifact.Root, bytes.NewReader(manifest), artifact.Tag)
	}
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok &&
		(response.StatusCode == http.StatusPreconditionFailed || response.StatusCode == http.StatusConflict) {
		return fmt.Errorf("oci://%s: %w; choose another tag, or delete that one: %w", to, ErrImmutable, err)
	}
	return explainRegistry(to, err)
}

// ErrImmutable says that a registry refuses to move a tag, so that trying again is of no use.
var ErrImmutable = errors.New("the registry does not let the tag move")

func tagTaken(to registry.Reference, present ocispec.Descriptor) error {
	return message.WithHint(fmt.Errorf("oci://%s is published already, with other content: %s", to, present.Digest), message.Hint{
		CommandLine: "give it a new version, or replace it with --force",
		API:         "give it a new version, or replace it with Force",
	})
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
