package fetch

import (
	"context"
	"fmt"
	"io/fs"
	"maps"

	"github.com/opencontainers/go-digest"
	"oras.land/oras-go/v2/registry"

	embedded "github.com/capi-lcm/lcm/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Request names content.
type Request struct {
	Source string
	// Version is the tag of an oci:// source that has none.
	Version string
	// Digest pins the content.
	Digest digest.Digest
	// Names lists the files of a pinned release, with spaces between them. It only saves asking the server for them.
	Names   string
	Signers Signers
	// Via is the copy that serves the source in place of its server.
	Via *Copy
	// Carried is the published BOM that may hold a built-in source in place of this lcm.
	Carried *Content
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
	// IsEmbedded says that the files are part of this lcm.
	IsEmbedded bool
	// Signer says who has signed it, if the request asked for that.
	Signer string
	// IsCopy says that `bom copy` wrote it.
	IsCopy bool
	// Names is what to keep beside the pin of a release, for Request.Names.
	Names string
	// Incomplete, if not nil, says why a release could not be listed. Files then has only the files with the usual
	// names, and Seek downloads others by name, leaving out those that do not exist.
	Incomplete error
	Seek       func(names ...string) (fileset.Set, error)

	// image is nil for content that is not an image.
	image *image
}

// Open resolves a source, and checks its pin and signature. Of an image it reads only the manifest.
func (f *Fetcher) Open(ctx context.Context, request Request) (*Content, error) {
	request.CachedOnly = request.CachedOnly || f.Offline
	return f.opened.Get(request, func() (*Content, error) {
		if err := source.CheckSecretless(request.Source); err != nil {
			return nil, err
		}
		if request.Signers != "" && source.Scheme(request.Source) != source.OCI {
			return nil, unsignable(request.Source)
		}
		open := f.openOriginal
		switch {
		case source.IsBuiltin(request.Source):
			open = f.openBuiltin
		case request.Via != nil:
			open = f.openCopied
		}
		content, err := open(ctx, request)
		if err == nil && request.Signers != "" {
			content.Signer, err = f.Verify(ctx, content, request.Signers, request.Via)
		}
		if err != nil {
			return nil, err
		}
		return content, nil
	})
}

func (f *Fetcher) openOriginal(ctx context.Context, request Request) (*Content, error) {
	place := f.Config.Mirror(request.Source)
	switch scheme := source.Scheme(place); {
	case scheme == source.OCI && source.IsRelease(request.Source):
		return f.openMirroredRelease(ctx, place, request)
	case scheme == source.OCI:
		return f.openImage(ctx, place, request)
	case source.IsRelease(place):
		return f.openRelease(ctx, place, request)
	case source.IsArchive(place):
		at := location{archive: place, ref: registry.Reference{Reference: ArchiveTag}}
		return (&image{Fetcher: f, location: at}).open(ctx, "")
	}
	files, err := f.listFiles(ctx, place, request)
	if err != nil {
		return nil, err
	}
	return InMemory(request, files)
}

// listFiles returns the files of a place that does not go through the cache.
func (f *Fetcher) listFiles(ctx context.Context, place string, request Request) (fileset.Set, error) {
	switch scheme, rest := source.Split(place); {
	case place == source.BuiltinBOM:
		return fileset.Set{"bom.yaml": fileset.Bytes(embedded.Builtin)}, nil
	case scheme == source.Builtin:
		return builtin(rest)
	case scheme == "":
		files, err := fileset.FromFolder(place)
		if err != nil && place != request.Source {
			err = fmt.Errorf("the mirror of %s: %w", request.Source, err)
		}
		return files, err
	case f.Loaders[scheme] != nil:
		return loadFS(ctx, f.Loaders[scheme], place)
	default:
		return nil, fmt.Errorf("%s: unknown scheme %s://; a source is oci://REF, a release's URL, builtin://NAME or a folder",
			place, scheme)
	}
}

// Files returns all files of a source.
func (f *Fetcher) Files(ctx context.Context, request Request) (fileset.Set, error) {
	content, err := f.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	return content.WholeFiles()
}

// WholeFiles is Files, but fails if the content is incomplete.
func (c *Content) WholeFiles() (fileset.Set, error) {
	if c.Incomplete != nil {
		return nil, c.Incomplete
	}
	return c.Files()
}

// InMemory returns files that need no fetching as content, checked against a request's pin.
func InMemory(request Request, files fileset.Set) (*Content, error) {
	isRelease := source.IsRelease(request.Source)
	if isRelease {
		// A release has the same files and the same pin wherever a mirror keeps it.
		files = maps.Clone(files)
		maps.DeleteFunc(files, func(name string, _ fileset.File) bool { return !release.IsYAML(name) })
	}
	content := &Content{Files: func() (fileset.Set, error) { return files, nil }}
	if !isRelease && request.Digest == "" {
		return content, nil
	}
	hash, err := files.Hash()
	if err != nil {
		return nil, err
	}
	content.Digest = hash
	return content, checkPin(request, hash)
}

// unpacked returns an image's files as the content of a source that is no image, so that the pin is that of the files.
func (c *Content) unpacked(request Request) (*Content, error) {
	files, err := c.Files()
	if err != nil {
		return nil, err
	}
	return InMemory(request, files)
}

func checkPin(request Request, hash digest.Digest) error {
	if request.Digest != "" && hash != request.Digest {
		err := fmt.Errorf("%s: the files have digest %s, but the pin is %s", request.Source, hash, request.Digest)
		return message.WithHint(err, updatePinHint)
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
