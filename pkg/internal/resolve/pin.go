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
	entry.Base = &bom.Base{Digest: content.Digest.String(), Files: cmp.Or(content.Names, request.Names)}
	// A later lcm may have another base in its built-in bundle; naming this one keeps the entry valid.
	if replacesBase(p.Entry) || source.Scheme(entry.Source) == source.Builtin {
		entry.Base.Source = request.Source
	}
	return entry, nil
}

// Unpinned returns the provider without the pins of its remote source and its base.
func (p *Provider) Unpinned() *Provider {
	entry := p.Entry
	if source.IsRemote(entry.Source) {
		entry.Source, _ = source.Unpin(entry.Source)
		entry.Digest, entry.Files = "", ""
	}
	if entry.Base != nil {
		tagged, _ := source.Unpin(entry.Base.Source)
		entry.Base = &bom.Base{Source: tagged}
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
