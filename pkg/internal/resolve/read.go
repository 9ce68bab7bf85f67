package resolve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Document is one BOM's bytes and location.
type Document struct {
	Name string
	Data []byte
	// Dir is the folder against which its paths resolve, or "" if it may name none.
	Dir string
	// Via is the copy that serves its sources, if any, and copy is set too if this is that copy's own file.
	Via, copy *fetch.Copy
	// carried is the published BOM that holds its built-in sources, if any.
	carried *fetch.Content
	// reference is set for any other BOM from a registry.
	reference string
}

// CanBeSigned reports whether a BOM's source is of a kind that carries signatures.
func CanBeSigned(from string) bool {
	return source.Scheme(from) == source.OCI || source.IsArchive(from)
}

// Read returns a BOM's file, without resolving it. With signers, it must be signed.
func (loader Loader) Read(ctx context.Context, from string, signers fetch.Signers) (Document, error) {
	return loader.start().read(ctx, fetch.Request{Source: from, Signers: signers})
}

func (l *loading) read(ctx context.Context, request fetch.Request) (Document, error) {
	from := request.Source
	isFile := source.IsPath(from) && !source.IsArchive(from) && from != source.BuiltinBOM
	switch {
	case source.IsRelease(from):
		return Document{}, fmt.Errorf("a BOM is a file, oci://REF or %s, not a web address", source.BuiltinBOM)
	case request.Signers != "" && !CanBeSigned(from):
		return Document{}, fmt.Errorf("the BOM %s has no signature to check with the key: "+
			"only one in a registry, or a copy of one, can be signed; "+
			"a file can give an include a key of its own, as {source: …, verify: …}", from)
	case isFile:
		if info, err := os.Stat(from); err == nil && info.IsDir() {
			from = filepath.Join(from, BOMFile)
		}
		data, err := fileset.ReadFile(from)
		if err != nil {
			return Document{}, fmt.Errorf("BOM: %w; a BOM is a YAML file, oci://REF, builtin, or a copy named FILE.tar", err)
		}
		if _, isArchive := oci.OpenArchive(data); isArchive {
			return Document{}, fmt.Errorf("%s is an archive; a copy of a BOM must not be compressed, and its name must end in .tar", from)
		}
		return Document{Name: from, Data: data, Dir: filepath.Dir(from)}, nil
	}
	doc, err := l.fetch(ctx, request)
	if err != nil {
		return Document{}, fmt.Errorf("BOM: %w", err)
	}
	return doc, nil
}

func (l *loading) fetch(ctx context.Context, request fetch.Request) (Document, error) {
	signers := request.Signers
	request.Signers = ""
	content, err := l.Fetcher.Open(ctx, request)
	if err != nil {
		return Document{}, err
	}
	var unsigned error
	if signers != "" {
		_, unsigned = l.Fetcher.Verify(ctx, content, signers, request.Via)
	}
	// An unsigned copy is accepted if the BOM that it was made from is signed; anything else fails here.
	if unsigned != nil && (request.Via != nil || !content.IsCopy) {
		return Document{}, unsigned
	}
	files, err := content.Files()
	if err != nil {
		return Document{}, err
	}
	doc := Document{Name: request.Source, Via: request.Via, carried: request.Carried}
	if fetch.Carries(files) {
		doc.carried = content
	}
	// The outer copy holds the sources of a nested one, so only the outer index is read.
	if content.IsCopy && doc.Via == nil {
		doc.Via, err = fetch.ReadCopy(content)
		if err != nil {
			return Document{}, err
		}
		doc.copy, doc.carried = doc.Via, nil
		l.copies = append(l.copies, doc.Via)
	} else if source.Scheme(doc.Name) == source.OCI {
		doc.reference = doc.Name
	}
	if unsigned != nil {
		return l.fetchOrigin(ctx, doc, signers, unsigned)
	}
	name := BOMFile
	if len(files) == 1 {
		name = files.Names()[0]
	} else if !files.Has(name) {
		return Document{}, fmt.Errorf("%s is not a BOM: it has no %s, only %s", doc.Name, name, message.List(files.Names()))
	}
	l.reads = append(l.reads, request)
	doc.Data, err = files.Read(name)
	return doc, err
}

// fetchOrigin reads the signed BOM that an unsigned copy was made from, in place of the copy's own.
func (l *loading) fetchOrigin(ctx context.Context, copied Document, signers fetch.Signers, unsigned error) (Document, error) {
	if source.Scheme(copied.Via.Origin) != source.OCI {
		return Document{}, unsigned
	}
	doc, err := l.fetch(ctx, fetch.Request{Source: copied.Via.Origin, Signers: signers, Via: copied.Via.Unsigned()})
	if errors.Is(err, fetch.ErrUnsigned) {
		err = fmt.Errorf("neither this copy nor its original, %s, is signed with the given key: %w", copied.Via.Origin, err)
	}
	doc.Name = copied.Name
	return doc, err
}
