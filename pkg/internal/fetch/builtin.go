package fetch

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/version"
	"github.com/capi-lcm/lcm/providers"
)

// openBuiltin reads a built-in bundle or BOM. Its files are those of its pin, else those that its BOM carries, else those of the
// copy, else lcm's own. Wherever lcm's own are the wanted ones, they serve.
func (f *Fetcher) openBuiltin(ctx context.Context, request Request) (*Content, error) {
	archive, carried, err := request.Carried.carried(request.Source)
	if err != nil {
		return nil, err
	}
	request.Digest = cmp.Or(request.Digest, carried)
	isCopied := request.Via != nil && request.Via.Sources[request.Source] != ""
	// No signature covers what an unsigned copy holds without a pin.
	if isCopied && request.Digest == "" && !request.Via.isUnsigned {
		return f.openCopied(ctx, request)
	}
	own, err := f.openOriginal(ctx, request)
	switch {
	case err == nil:
		own.IsEmbedded = f.Config.Mirror(request.Source) == request.Source
		return own, nil
	case request.Digest == "":
		return nil, err
	case request.Digest == carried:
		return openCarried(request, archive)
	case isCopied:
		return f.openCopied(ctx, request)
	}
	err = fmt.Errorf("the BOM was locked with another lcm, whose %s differs from that of this one, %s", request.Source, version.Current())
	return nil, message.WithHint(err, message.Hint{
		CommandLine: "use that lcm or a BOM that it has pushed or copied, or take this one's with `lcm bom lock --update`",
		API:         "use that lcm or a BOM that it has pushed or copied, or take this one's by LockBOM with Update",
	})
}

// carriedDir returns the folder in which a published BOM holds a built-in source, as the one file HASH.zip.
func carriedDir(place string) string {
	_, name := source.Split(place)
	return "builtin/" + name + "/"
}

// carried returns the archive and the hash of a built-in source that a BOM holds, or "". c may be nil.
func (c *Content) carried(place string) (archive fileset.File, hash digest.Digest, _ error) {
	if c == nil {
		return archive, "", nil
	}
	files, err := c.Files()
	for _, name := range files.Under(carriedDir(place)) {
		archive, hash = files[name], digest.NewDigestFromEncoded(digest.SHA256, strings.TrimSuffix(path.Base(name), ".zip"))
	}
	return archive, hash, err
}

// Carries reports whether some files of a BOM hold built-in sources.
func Carries(files fileset.Set) bool { return len(files.Under("builtin/")) > 0 }

// IsFixed reports whether a request for a built-in source gives the same files under every lcm.
func (r Request) IsFixed() bool {
	_, carried, _ := r.Carried.carried(r.Source) // its BOM was read from the same files
	return r.Digest != "" || carried != "" || r.Via != nil && !r.Via.isUnsigned && r.Via.Sources[r.Source] != ""
}

func openCarried(request Request, archive fileset.File) (*Content, error) {
	data, err := archive.Read()
	if err != nil {
		return nil, err
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s, as its BOM carries it: %w", request.Source, err)
	}
	files, err := fileset.FromFS(reader)
	if err != nil {
		return nil, err
	}
	return InMemory(request, files)
}

// Carry adds a built-in source to the files of a BOM. The archive has no times and no compression, so it has the same
// bytes under every version of Go.
func (f *Fetcher) Carry(ctx context.Context, request Request, into fileset.Set) error {
	files, err := f.Files(ctx, request)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range files.Names() {
		data, err := files.Read(name)
		if err != nil {
			return err
		}
		// A buffer takes all that is written.
		file, _ := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		_, _ = file.Write(data)
	}
	hash, err := files.Hash()
	if err = cmp.Or(err, writer.Close()); err == nil {
		into[carriedDir(request.Source)+hash.Encoded()+".zip"] = fileset.Bytes(archive.Bytes())
	}
	return err
}

func builtin(name string) (fileset.Set, error) {
	if info, err := fs.Stat(providers.FS, name); err != nil || !info.IsDir() || name == "." {
		return nil, message.WithHint(message.NotFound(fmt.Errorf("builtin://%s: no such built-in bundle", name)), message.Hint{
			CommandLine: "see `lcm provider list --bom builtin`",
			API:         "see ListProviders of the BOM \"builtin\"",
		})
	}
	sub, err := fs.Sub(providers.FS, name)
	if err != nil {
		return nil, err
	}
	return fileset.FromFS(sub)
}
