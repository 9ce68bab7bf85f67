// Package fetch reads bundles and BOMs from their sources, through the cache.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	ocilayout "oras.land/oras-go/v2/content/oci"
	"oras.land/oras-go/v2/registry"

	embedded "github.com/capi-lcm/lcm/bom"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/transport"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/providers"
)

// ErrNotCached says that content would take a request where none may be made.
var ErrNotCached = errors.New("not in the cache")

// A Fetcher serves one operation: it resolves each source once, however often it is asked.
type Fetcher struct {
	Config  *config.Config
	Cache   cache.Cache
	Notify  *message.Notifier
	Offline bool
	// Loaders read the schemes that a host program adds.
	Loaders map[string]func(ctx context.Context, source string) (fs.FS, error)
	// Setting returns the user's value for a name that says where images are, or "".
	Setting func(name string) string
	// MustCache makes a failed write to the cache an error instead of a warning.
	MustCache bool

	clientOnce   sync.Once
	hosts        *transport.Hosts
	http         *http.Client
	registry     *auth.Client
	opened       syncx.Memo[Request, *Content]
	releases     syncx.Memo[string, fileset.Set]
	provided     sync.Map
	archives     syncx.Memo[string, *ocilayout.ReadOnlyStore]
	done, wanted atomic.Int64
}

// A Request names content.
type Request struct {
	Source string
	// Version is the tag of an oci:// source that has none.
	Version string
	// Digest pins the content.
	Digest digest.Digest
	// Key is the path or PEM text of a public key with which the content must be signed.
	Key string
	// Via is the copy that serves the source in place of its server.
	Via *Copy
	// CachedOnly asks for the content only if it takes no request.
	CachedOnly bool
}

// Content is what a source holds.
type Content struct {
	// Digest is what pins this content; folders and embedded bundles have none.
	Digest digest.Digest
	// Annotations and Listed come from the manifest of one of lcm's own artifacts, and take no download.
	Annotations map[string]string
	Listed      fileset.Set
	// Files returns all files, and pulls what the cache lacks.
	Files func() (fileset.Set, error)
	// IsCopy says that `bom copy` wrote it.
	IsCopy bool

	// image is nil for content that is no image.
	image *image
}

// Open resolves a source, and checks its pin and signature. Of an image it reads only the manifest.
func (f *Fetcher) Open(ctx context.Context, request Request) (*Content, error) {
	request.CachedOnly = request.CachedOnly || f.Offline
	return f.opened.Get(request, func() (*Content, error) {
		if err := source.CheckSecretless(request.Source); err != nil {
			return nil, err
		}
		if request.Key != "" && source.Scheme(request.Source) != source.OCI {
			return nil, unsignable(request.Source)
		}
		if files, ok := f.provided.Load(request.Source); ok {
			return local(request)(files.(func() (fileset.Set, error))())
		}
		open := f.openOriginal
		if request.Via != nil {
			open = f.openCopied
		}
		content, err := open(ctx, request)
		if err == nil && request.Key != "" {
			err = f.Verify(ctx, content, request.Key)
		}
		if err != nil {
			return nil, err
		}
		return content, nil
	})
}

func (f *Fetcher) openOriginal(ctx context.Context, request Request) (*Content, error) {
	place := f.Config.Mirror(request.Source)
	switch scheme, rest := source.Split(place); {
	case scheme == source.OCI && source.IsRelease(request.Source):
		return f.openMirroredRelease(ctx, place, request)
	case scheme == source.OCI:
		return f.openImage(ctx, place, request)
	case source.IsRelease(place):
		return f.openRelease(ctx, place, request)
	case place == source.BuiltinBOM:
		return local(request)(fileset.Set{"bom.yaml": fileset.Bytes(embedded.Builtin)}, nil)
	case scheme == source.Builtin:
		return local(request)(builtin(rest))
	case source.IsArchive(place):
		return (&image{Fetcher: f, location: location{archive: place, ref: registry.Reference{Reference: ArchiveTag}}}).open(ctx, "")
	case scheme == "":
		files, err := fileset.FromFolder(place)
		if err != nil && place != request.Source {
			err = fmt.Errorf("the mirror of %s: %w", request.Source, err)
		}
		return local(request)(files, err)
	case f.Loaders[scheme] != nil:
		return local(request)(loadFS(ctx, f.Loaders[scheme], place))
	default:
		return nil, fmt.Errorf("%s: unknown scheme %s://; a source is oci://REF, a release's URL, builtin://NAME or a folder", place, scheme)
	}
}

// Provide makes a source of files that are in memory.
func (f *Fetcher) Provide(place string, files func() (fileset.Set, error)) {
	f.provided.Store(place, files)
}

// Files returns all files of a source.
func (f *Fetcher) Files(ctx context.Context, request Request) (fileset.Set, error) {
	content, err := f.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return content.Files()
}

// local checks files that need no download against a request's pin.
func local(request Request) func(fileset.Set, error) (*Content, error) {
	return func(files fileset.Set, err error) (*Content, error) {
		if err != nil {
			return nil, err
		}
		content := &Content{Files: func() (fileset.Set, error) { return files, nil }}
		// A release has the same files and the same pin wherever a mirror keeps it.
		if source.IsRelease(request.Source) {
			files = maps.Clone(files)
			maps.DeleteFunc(files, func(name string, _ fileset.File) bool { return !release.IsYAML(name) })
		} else if request.Digest == "" {
			return content, nil
		}
		if content.Digest, err = files.Hash(); err != nil {
			return nil, err
		}
		return content, checkPin(request, content.Digest)
	}
}

func checkPin(request Request, hash digest.Digest) error {
	if request.Digest != "" && hash != request.Digest {
		return fmt.Errorf("%s: the files have digest %s, but the pin is %s; if the change is expected, run `lcm bom lock --update`",
			request.Source, hash, request.Digest)
	}
	return nil
}

func loadFS(ctx context.Context, load func(context.Context, string) (fs.FS, error), place string) (fileset.Set, error) {
	fsys, err := load(ctx, place)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return fileset.FromFS(fsys)
}

func builtin(name string) (fileset.Set, error) {
	if info, err := fs.Stat(providers.FS, name); err != nil || !info.IsDir() || name == "." {
		return nil, fmt.Errorf("builtin://%s: no such built-in bundle; see `lcm provider list --bom builtin`", name)
	}
	sub, err := fs.Sub(providers.FS, name)
	if err != nil {
		return nil, err
	}
	return fileset.FromFS(sub)
}

func (f *Fetcher) clients() (*http.Client, *auth.Client) {
	f.clientOnce.Do(func() {
		f.hosts = transport.New(f.Config)
		f.http = f.hosts.Client()
		f.registry = &auth.Client{Client: f.http, Cache: auth.NewCache(), Credential: dockerCredentials(f.Notify)}
		f.registry.SetUserAgent("lcm")
	})
	return f.http, f.registry
}

// Close drops the connections that the operation left open.
func (f *Fetcher) Close() {
	if f.hosts != nil {
		f.hosts.Close()
	}
}

// stored decides what a failed write to the cache means: the content is in memory, so most
// operations can go on.
func (f *Fetcher) stored(err error) error {
	if err == nil || f.MustCache {
		return err
	}
	f.Notify.Warnf("%v; going on without it", err)
	return nil
}

func notCached(place string) error {
	return fmt.Errorf("%s: %w; run `lcm provider pull` while online", place, ErrNotCached)
}
