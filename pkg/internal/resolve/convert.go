package resolve

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

// A Converter turns another tool's BOM into one of lcm's. It returns nil for any other file.
type Converter func(ctx context.Context, fetcher *fetch.Fetcher, doc Document) (*Converted, error)

// Converted is another tool's BOM in lcm's terms.
type Converted struct {
	// BOM is its text, and Bundles returns the files of each source that it names.
	BOM     []byte
	Bundles map[string]func() (fileset.Set, error)
	// Releases, if not nil, lists its versions of Kubernetes.
	Releases func() []bom.KubernetesRelease
	// Unpinnable says why those sources can have no pin, and what to do about it.
	Unpinnable string
	// Reads lists what the conversion pulled, and Fetcher is the one that can reach it.
	Reads   []fetch.Request
	Fetcher *fetch.Fetcher
}

// convert returns a document in lcm's format.
func (l *loading) convert(ctx context.Context, doc Document) (*Converted, error) {
	if l.Convert != nil {
		converted, err := l.Convert(ctx, l.Fetcher, doc)
		if err != nil {
			return nil, err
		}
		if converted != nil {
			l.Fetcher = converted.Fetcher
			l.reads = append(l.reads, converted.Reads...)
			return converted, nil
		}
	}
	return &Converted{BOM: doc.Data}, nil
}
