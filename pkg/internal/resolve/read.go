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

// A document is one BOM's bytes and whereabouts.
type document struct {
	name string
	data []byte
	// dir is the folder against which its paths resolve, or "" if it may name none.
	dir string
	// via is the copy that serves its sources, if any, and copy is set too if this is that copy's own file.
	via, copy *fetch.Copy
	// reference is set for any other BOM from a registry.
	reference string
}

// CanBeSigned reports whether a BOM's source is of a kind that carries signatures.
func CanBeSigned(from string) bool {
	return source.Scheme(from) == source.OCI || source.IsArchive(from)
}

func (l *loader) read(ctx context.Context, request fetch.Request) (document, error) {
	from := request.Source
	isFile := source.IsPath(from) && !source.IsArchive(from) && from != source.BuiltinBOM
	switch {
	case source.IsRelease(from):
		return document{}, fmt.Errorf("a BOM is a file, oci://REF or %s, not a web address", source.BuiltinBOM)
	case request.Key != "" && !CanBeSigned(from):
		return document{}, fmt.Errorf("the BOM %s has no signature to check with the key: only one in a registry, or a copy of one, can be signed", from)
	case isFile:
		if info, err := os.Stat(from); err == nil && info.IsDir() {
			from = filepath.Join(from, BOMFile)
		}
		data, err := fileset.ReadFile(from)
		if err != nil {
			return document{}, fmt.Errorf("BOM: %w; a BOM is a YAML file, oci://REF, builtin, or a copy named FILE.tar", err)
		}
		if _, isArchive := oci.OpenArchive(data); isArchive {
			return document{}, fmt.Errorf("%s is an archive; a copy of a BOM must not be compressed, and its name must end in .tar", from)
		}
		return document{name: from, data: data, dir: filepath.Dir(from)}, nil
	}
	doc, err := l.fetch(ctx, request)
	if err != nil {
		return document{}, fmt.Errorf("BOM: %w", err)
	}
	return doc, nil
}

func (l *loader) fetch(ctx context.Context, request fetch.Request) (document, error) {
	key := request.Key
	request.Key = ""
	content, err := l.fetcher.Open(ctx, request)
	if err != nil {
		return document{}, err
	}
	var unsigned error
	if key != "" {
		unsigned = l.fetcher.Verify(ctx, content, key)
	}
	// Only a copy can make up for that, and its manifest tells whether it is one.
	if unsigned != nil && (request.Via != nil || !content.IsCopy) {
		return document{}, unsigned
	}
	files, err := content.Files()
	if err != nil {
		return document{}, err
	}
	doc := document{name: request.Source, via: request.Via}
	// A copy within a copy has been carried into the outer one.
	if content.IsCopy && doc.via == nil {
		if doc.via, err = fetch.ReadCopy(content, files); err != nil {
			return document{}, err
		}
		doc.copy, l.copies = doc.via, append(l.copies, doc.via)
	} else if source.Scheme(doc.name) == source.OCI {
		doc.reference = doc.name
	}
	if unsigned != nil {
		return l.fetchOrigin(ctx, doc, key, unsigned)
	}
	name := BOMFile
	if len(files) == 1 {
		name = files.Names()[0]
	} else if !files.Has(name) {
		return document{}, fmt.Errorf("%s is not a BOM: it has no %s, only %s", doc.name, name, message.List(files.Names()))
	}
	l.reads = append(l.reads, request)
	doc.data, err = files.Read(name)
	return doc, err
}

// fetchOrigin reads the signed BOM that an unsigned copy was made from, in place of the copy's own.
func (l *loader) fetchOrigin(ctx context.Context, copied document, key string, unsigned error) (document, error) {
	if source.Scheme(copied.via.Origin) != source.OCI {
		return document{}, unsigned
	}
	doc, err := l.fetch(ctx, fetch.Request{Source: copied.via.Origin, Key: key, Via: copied.via.WithoutBuiltins()})
	if errors.Is(err, fetch.ErrUnsigned) {
		err = fmt.Errorf("neither this copy nor its original, %s, is signed with the given key: %w", copied.via.Origin, err)
	}
	doc.name = copied.name
	return doc, err
}
