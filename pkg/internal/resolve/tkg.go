package resolve

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// SplitTKG returns a TKG BOM with its providers as the files of an ordinary BOM and its bundles.
func SplitTKG(ctx context.Context, fetcher *fetch.Fetcher, from, key string) (fileset.Set, error) {
	loader := loader{fetcher: fetcher}
	doc, err := loader.read(ctx, fetch.Request{Source: from, Key: key})
	if err != nil {
		return nil, err
	}
	if !tkg.IsBOM(doc.name, doc.data) {
		return nil, fmt.Errorf("%s is not a TKG BOM, which has release, components and imageConfig, and no kind", doc.name)
	}
	release, err := loader.loadTKG(ctx, doc)
	if err != nil {
		return nil, err
	}
	return release.Split()
}

func (l *loader) loadTKG(ctx context.Context, doc document) (*tkg.Release, error) {
	puller := &tkg.Puller{Fetcher: l.fetcher, Setting: l.fetcher.Setting, Via: doc.via}
	release, err := tkg.Load(ctx, puller, doc.name, doc.dir, doc.data)
	l.reads = append(l.reads, puller.Requests...)
	return release, err
}

// convertTKG returns a TKG BOM as an ordinary one, whose sources the fetcher then serves from memory.
func (l *loader) convertTKG(ctx context.Context, doc document) ([]byte, error) {
	release, err := l.loadTKG(ctx, doc)
	if err != nil {
		return nil, err
	}
	return release.BOM(func(entry bom.Entry) string {
		place := tkg.Scheme + "://" + entry.Name + "?bom=" + doc.name
		l.fetcher.Provide(place, func() (fileset.Set, error) { return release.Bundle(entry) })
		return place
	})
}
