package resolve

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
)

// isUnpinned reports whether a server can change what a request stands for.
func isUnpinned(request fetch.Request) bool {
	return source.IsRemote(request.Source) && request.Digest == "" && !strings.Contains(request.Source, "@")
}

// Pinned fetches the provider, and returns its entry with the digests of its source and base.
func (p *Provider) Pinned(ctx context.Context) (bom.Entry, error) {
	entry := p.Entry
	bundle, err := p.Open(ctx)
	if err != nil {
		return entry, err
	}
	if isUnpinned(fetch.Request{Source: entry.Source}) {
		entry.Digest = bundle.Pin().String()
	}
	entry.Files = cmp.Or(bundle.content.Names, entry.Files)
	if _, err := bundle.WholeFiles(ctx); err != nil {
		return entry, err
	}
	_, chain, err := bundle.Bases(ctx, Remote)
	if err != nil {
		return entry, err
	}
	for i, base := range chain {
		if i > 0 && isUnpinned(base) {
			p.Fetcher.Notify.Warnf("%s: a BOM cannot pin %s, the base of a base; pin it in the provider.yaml of %s",
				p.Name, base.Source, chain[i-1].Source)
		}
	}
	request := bundle.BaseRequest
	if request == nil || !source.IsRemote(request.Source) {
		return entry, nil
	}
	content, err := p.Fetcher.Open(ctx, *request)
	if err != nil {
		return entry, p.Wrap(fmt.Errorf("base: %w", err))
	}
	entry.Base = baseAt(entry.Base, "")
	entry.Base.Digest, entry.Base.Files = content.Digest.String(), cmp.Or(content.Names, request.Names)
	// A later lcm may have another base in its built-in bundle; naming this one keeps the entry valid.
	if replacesBase(p.Entry) || source.Scheme(entry.Source) == source.Builtin {
		entry.Base.Source = request.Source
	}
	return entry, nil
}

// Locked is Pinned, but also pins a source or a base that is built in, unless its BOM carries that.
func (p *Provider) Locked(ctx context.Context) (bom.Entry, error) {
	entry, err := p.Pinned(ctx)
	if err != nil {
		return entry, err
	}
	if request := p.Request(); isLoose(request) {
		if entry.Digest, err = HashOf(ctx, p.Fetcher, request); err != nil {
			return entry, err
		}
	}
	bundle, _ := p.Open(ctx) // Pinned has opened it
	if base := bundle.BaseRequest; base != nil && isLoose(*base) {
		entry.Base = baseAt(entry.Base, base.Source)
		entry.Base.Digest, err = HashOf(ctx, p.Fetcher, *base)
	}
	return entry, err
}

// isLoose reports whether another lcm would give other files for a request.
func isLoose(request fetch.Request) bool {
	return source.IsBuiltin(request.Source) && !request.IsFixed()
}

// HashOf returns the pin of a built-in source.
func HashOf(ctx context.Context, fetcher *fetch.Fetcher, request fetch.Request) (string, error) {
	files, err := fetcher.Files(ctx, request)
	if err != nil {
		return "", err
	}
	hash, err := files.Hash()
	return hash.String(), err
}

// Unpinned returns the provider without the pins of its source, unless that is a folder, and of its base.
func (p *Provider) Unpinned() *Provider {
	entry := p.Entry
	if !source.IsPath(entry.Source) {
		entry.Source, _ = source.Unpin(entry.Source)
		entry.Digest, entry.Files = "", ""
	}
	if entry.Base != nil {
		tagged, _ := source.Unpin(entry.Base.Source)
		entry.Base = baseAt(entry.Base, tagged)
	}
	unpinned := p.Through(p.Fetcher)
	unpinned.Entry = entry
	return unpinned
}

// OpenAsBase opens a release, and returns the provider.yaml with which a bundle in dir sits on it.
func OpenAsBase(ctx context.Context, fetcher *fetch.Fetcher, given bom.Entry, dir string) (*Bundle, bundle.Spec, error) {
	// A pin must be what the server says now.
	fetcher = fetcher.Strict()
	entry, err := Identify(ctx, fetcher, given)
	if err != nil {
		return nil, bundle.Spec{}, err
	}
	provider := &Provider{Entry: entry, Fetcher: fetcher}
	entry, err = provider.Pinned(ctx)
	if err != nil {
		return nil, bundle.Spec{}, err
	}
	if source.IsPath(entry.Source) && !filepath.IsAbs(entry.Source) {
		entry.Source = source.Relative(dir, entry.Source)
	}
	opened, err := provider.Open(ctx)
	if err != nil {
		return nil, bundle.Spec{}, err
	}
	spec := opened.Spec
	spec.Version, spec.Base = entry.Version, &bom.Base{Source: entry.Source, Digest: entry.Digest, Files: entry.Files}
	return opened, spec, nil
}
