// Package carry takes a BOM with all that it names to a registry or an archive.
package carry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	bundlefile "github.com/capi-lcm/lcm/pkg/bundle"

	"github.com/opencontainers/go-digest"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/artifact"
	"github.com/capi-lcm/lcm/pkg/internal/catalog"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/parallel"
	"github.com/capi-lcm/lcm/pkg/internal/source"
)

// A Load is all that a copy is to hold. Each group is a manifest followed by its signatures.
type Load struct {
	fetcher *fetch.Fetcher
	// top is the BOM's own artifact. It goes last, so that no one can use half a copy.
	top []fetch.Parcel

	mu     sync.Mutex
	index  fetch.Index
	groups map[string][]fetch.Parcel
}

// Gather resolves a BOM and some container images, and checks pins and signatures. It writes nothing.
func Gather(ctx context.Context, fetcher *fetch.Fetcher, resolved *catalog.Catalog, images []string) (*Load, error) {
	l := &Load{fetcher: fetcher, groups: map[string][]fetch.Parcel{},
		index: fetch.Index{Version: fetch.IndexVersion, Sources: map[string]digest.Digest{}, Images: map[string]digest.Digest{}}}
	gather := l.gatherOriginal
	if resolved.Copy != nil {
		gather = l.gatherCopy
	}
	for _, held := range resolved.Copies {
		images = slices.AppendSeq(images, maps.Keys(held.Images))
	}
	text, err := gather(ctx, resolved)
	if err != nil {
		return nil, err
	}
	slices.Sort(images)
	_, errs := parallel.Each(parallel.Network, slices.Compact(images), func(name string) (struct{}, error) {
		parcels, err := fetcher.ImageParcels(ctx, name, resolved.Copies)
		return struct{}{}, l.add(l.index.Images, name, parcels, err)
	})
	index, err := json.Marshal(l.index)
	if err = errors.Join(append(errs, err)...); err != nil {
		return nil, err
	}
	packed, err := artifact.Pack(artifact.BOMType, fileset.Set{catalog.BOMFile: fileset.Bytes(text), fetch.IndexFile: fileset.Bytes(index)}, nil)
	if err != nil {
		return nil, err
	}
	l.top = []fetch.Parcel{fetch.Packed(resolved.Source, packed)}
	// A copy that travels on unchanged keeps its digest, and so its own signatures.
	if resolved.Copy != nil && resolved.Copy.Content.Digest == l.top[0].Root.Digest {
		l.top, err = resolved.Copy.Content.Parcels(ctx, resolved.Source)
	}
	return l, err
}

func (l *Load) add(index map[string]digest.Digest, name string, parcels []fetch.Parcel, err error) error {
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	first := parcels[0]
	index[name], l.groups[fmt.Sprint(first.Path, " ", first.Tag)] = first.Root.Digest, parcels
	return nil
}

// gatherCopy takes a copy as it is.
func (l *Load) gatherCopy(ctx context.Context, resolved *catalog.Catalog) ([]byte, error) {
	from := resolved.Copy
	l.index.Origin = from.Origin
	_, err := parallel.Map(parallel.Network, slices.Sorted(maps.Keys(from.Sources)), func(name string) (struct{}, error) {
		parcels, err := l.fetcher.CopiedParcels(ctx, from, from.Sources[name])
		return struct{}{}, l.add(l.index.Sources, name, parcels, err)
	})
	if err != nil {
		return nil, err
	}
	_, err = parallel.Map(parallel.Network, resolved.Providers, func(provider *catalog.Provider) (*fetch.Content, error) { return provider.Content(ctx) })
	files, filesErr := from.Content.Files()
	if err = cmp.Or(err, filesErr); err != nil {
		return nil, err
	}
	return files.Read(catalog.BOMFile)
}

// gatherOriginal returns the BOM as one file with every pin and key. A BOM from a registry also
// travels as it is, with its includes, since its signature holds only for that.
func (l *Load) gatherOriginal(ctx context.Context, resolved *catalog.Catalog) ([]byte, error) {
	if l.index.Origin = resolved.Reference; l.index.Origin != "" {
		for _, request := range resolved.Reads {
			if err := l.addSource(ctx, request); err != nil {
				return nil, err
			}
		}
	}
	entries, errs := parallel.Each(parallel.Network, resolved.Providers, func(provider *catalog.Provider) (bom.Entry, error) { return l.addProvider(ctx, provider) })
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return yaml.Marshal(bom.BOM{APIVersion: bom.APIVersion, Kind: bom.Kind, Metadata: bom.Metadata{Name: resolved.Name}, Spec: bom.Spec{Providers: entries}})
}

func (l *Load) addProvider(ctx context.Context, provider *catalog.Provider) (bom.Entry, error) {
	entry, err := provider.Pinned(ctx)
	if err != nil {
		return entry, err
	}
	if entry.PublicKey != "" {
		if entry.PublicKey, err = l.fetcher.ReadKey(entry.PublicKey); err != nil {
			return entry, provider.Wrap(err)
		}
	}
	bundle, err := provider.Open(ctx)
	if err != nil {
		return entry, err
	}
	// What is on this machine alone has no name elsewhere, and its bases may have none either.
	if !isPortable(entry.Source) {
		entry.Source, entry.Digest, entry.Base = source.Copied+"://"+entry.Name, "", nil
		files, err := bundle.Folded(ctx)
		return entry, cmp.Or(err, l.addFiles(entry.Source, files))
	}
	requests := []fetch.Request{provider.Request()}
	files, bases, err := bundle.Bases(ctx, catalog.Remote)
	if err != nil {
		return entry, err
	}
	if slices.ContainsFunc(bases, func(base fetch.Request) bool { return !isPortable(base.Source) }) {
		entry.Base, bases = &bom.Base{Source: source.Copied + "://" + entry.Name + "/base"}, nil
		delete(files, bundlefile.ProviderFile)
		err = l.addFiles(entry.Base.Source, files)
	}
	for _, request := range append(requests, bases...) {
		err = cmp.Or(err, l.addSource(ctx, request))
	}
	return entry, provider.Wrap(err)
}

func isPortable(place string) bool { return source.IsRemote(place) || source.IsBuiltin(place) }

func (l *Load) addSource(ctx context.Context, request fetch.Request) error {
	content, err := l.fetcher.Open(ctx, request)
	if err != nil {
		return err
	}
	parcels, err := content.Parcels(ctx, request.Source)
	if fetch.Unavailable(err) {
		return fmt.Errorf("%s: a copy needs the registry itself, which may have signatures that the cache lacks", request.Source)
	}
	if err == nil && request.Key != "" && len(parcels) == 1 {
		err = fmt.Errorf("%s: only the cache still has its signature, so the copy could not be verified; sign it again", request.Source)
	}
	return l.add(l.index.Sources, request.Name(), parcels, err)
}

func (l *Load) addFiles(name string, files fileset.Set) error {
	packed, err := artifact.Pack(artifact.BundleType, files, nil)
	if err != nil {
		return err
	}
	return l.add(l.index.Sources, name, []fetch.Parcel{fetch.Packed(name, packed)}, nil)
}
