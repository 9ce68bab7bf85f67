// Package resolve resolves a BOM with its includes, and opens its providers' bundles on demand.
package resolve

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// BOMFile is the name of a BOM in a folder or an image.
const BOMFile = "bom.yaml"

const maxIncludeDepth = 16

// A BOM is a resolved BOM.
type BOM struct {
	Name, Source string
	// Providers are in BOM order; an entry that replaces another takes its place.
	Providers []*Provider
	// Text is the BOM's own file, and Included names the providers that its includes bring.
	Text     []byte
	Included map[string]bool
	// Reads lists the BOMs that went into this one and are no files, and Copies the copies among them.
	Reads  []fetch.Request
	Copies []*fetch.Copy
	// Copy is set if Text is that of a copy, and Reference if it is that of any other BOM in a registry.
	Copy      *fetch.Copy
	Reference string

	// depth is the number of levels of includes below this BOM.
	depth int
}

// Load reads a BOM and all that it includes. With a public key, the BOM must be signed. It opens no bundle.
func Load(ctx context.Context, fetcher *fetch.Fetcher, from, key string) (*BOM, error) {
	loader := loader{fetcher: fetcher, loaded: map[fetch.Request]*BOM{}}
	resolved, err := loader.load(ctx, fetch.Request{Source: from, Key: key}, nil)
	if err != nil {
		return nil, err
	}
	if key != "" {
		unpinned := Names(slices.DeleteFunc(slices.Clone(resolved.Providers), func(p *Provider) bool {
			return p.PublicKey != "" || !isUnpinned(fetch.Request{Source: p.Source, Digest: digest.Digest(p.Digest)})
		}))
		unpinned = append(unpinned, loader.unpinned...)
		if len(unpinned) > 0 {
			fetcher.Notify.Warnf("the BOM's signature does not cover the content of %s, for want of a pin; its author should run `lcm bom lock`", message.List(unpinned))
		}
	}
	resolved.Reads, resolved.Copies = loader.reads, loader.copies
	return resolved, nil
}

// LoadEdited is Load for the content that a file is about to get.
func LoadEdited(ctx context.Context, fetcher *fetch.Fetcher, path string, data []byte) (*BOM, error) {
	key, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	loader := loader{fetcher: fetcher, loaded: map[fetch.Request]*BOM{}}
	return loader.resolve(ctx, document{name: path, data: data, dir: filepath.Dir(path)}, []string{key})
}

type loader struct {
	fetcher *fetch.Fetcher
	// loaded keeps a BOM that many others include from being resolved once for each way to it.
	loaded map[fetch.Request]*BOM
	reads  []fetch.Request
	copies []*fetch.Copy
	// unpinned lists the includes that have no pin.
	unpinned []string
}

func (l *loader) load(ctx context.Context, request fetch.Request, chain []string) (*BOM, error) {
	from, key := request.Source, request.Source
	if source.IsPath(from) && from != source.BuiltinBOM {
		key, _ = filepath.Abs(from)
	}
	if slices.Contains(chain, key) {
		return nil, fmt.Errorf("includes form a cycle: %s", strings.Join(append(chain, key), " -> "))
	}
	same := fetch.Request{Source: key, Via: request.Via}
	resolved, seen := l.loaded[same]
	if len(chain) > maxIncludeDepth || seen && len(chain)+resolved.depth > maxIncludeDepth {
		return nil, fmt.Errorf("%s: includes are nested deeper than the limit of %d levels", from, maxIncludeDepth)
	}
	if seen {
		return resolved, nil
	}
	doc, err := l.read(ctx, request)
	if err != nil {
		return nil, err
	}
	if resolved, err = l.resolve(ctx, doc, append(chain, key)); err == nil {
		l.loaded[same] = resolved
	}
	return resolved, err
}

func (l *loader) resolve(ctx context.Context, doc document, chain []string) (*BOM, error) {
	data := doc.data
	if tkg.IsBOM(doc.name, data) {
		var err error
		if data, err = l.convertTKG(ctx, doc); err != nil {
			return nil, err
		}
	}
	parsed, err := bom.Parse(doc.name, data)
	if err != nil {
		return nil, err
	}
	resolved := &BOM{Name: parsed.Metadata.Name, Source: doc.name, Text: doc.data, Copy: doc.copy, Reference: doc.reference, Included: map[string]bool{}}
	positions := map[string]int{}
	add := func(provider *Provider) {
		if at, ok := positions[provider.Name]; ok {
			resolved.Providers[at] = provider
			return
		}
		positions[provider.Name] = len(resolved.Providers)
		resolved.Providers = append(resolved.Providers, provider)
	}
	for _, include := range parsed.Spec.Include {
		included, err := l.include(ctx, doc, include, chain)
		if err != nil {
			return nil, fmt.Errorf("%s: include: %w", doc.name, err)
		}
		resolved.depth = max(resolved.depth, included.depth+1)
		for _, provider := range included.Providers {
			add(provider)
			resolved.Included[provider.Name] = !slices.Contains(parsed.Spec.Exclude, provider.Name)
		}
	}
	for _, name := range parsed.Spec.Exclude {
		if at, ok := positions[name]; ok {
			resolved.Providers[at] = nil
			delete(positions, name)
		} else {
			l.fetcher.Notify.Warnf("%s: exclude: no included BOM has %q%s", doc.name, name, message.DidYouMean(name, slices.Collect(maps.Keys(positions))))
		}
	}
	for _, entry := range parsed.Spec.Providers {
		provider, err := NewProvider(l.fetcher, entry, doc.dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", doc.name, entry.Name, err)
		}
		provider.Origin, provider.via = doc.name, doc.via
		add(provider)
	}
	resolved.Providers = slices.DeleteFunc(resolved.Providers, func(provider *Provider) bool { return provider == nil })
	if len(resolved.Providers) > label.MaxProviders {
		return nil, fmt.Errorf("%s: more providers than the limit of %d a BOM", doc.name, label.MaxProviders)
	}
	return resolved, nil
}

func (l *loader) include(ctx context.Context, doc document, include string, chain []string) (*BOM, error) {
	if include != source.BuiltinBOM {
		var err error
		if include, err = source.Resolve(doc.dir, include); err != nil {
			return nil, err
		}
	}
	request := fetch.Request{Source: include, Via: doc.via}
	if isUnpinned(request) {
		l.unpinned = append(l.unpinned, include)
	}
	return l.load(ctx, request, chain)
}
