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
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// BOMFile is the name of a BOM in a folder or an image.
const BOMFile = "bom.yaml"

const maxIncludeDepth = 16

// A BOM is a resolved BOM.
type BOM struct {
	Name, Source string
	// Providers are in BOM order; an entry that replaces another takes its place.
	Providers []*Provider
	Distribution
	// Text is the BOM's own file, and Included names the providers that its includes bring.
	Text     []byte
	Included map[string]bool
	// Reads lists the BOMs that went into this one, other than local files, and Copies the copies among them.
	Reads  []fetch.Request
	Copies []*fetch.Copy
	// Signed lists the includes, at any depth, that had to be signed.
	Signed []fetch.Request
	// Paths lists the BOM files and archives on this machine that went into this one.
	Paths fileset.Inputs
	// Copy is set if Text is that of a copy, and Reference if it is that of any other BOM in a registry.
	Copy      *fetch.Copy
	Reference string
	// Fetcher can reach all that the BOM names.
	Fetcher *fetch.Fetcher

	// carried is that of the BOM's own file.
	carried *fetch.Content
	// depth is the number of levels of includes below this BOM.
	depth int
	// unpinned lists the includes, at any depth, that have neither pin nor signer.
	unpinned []string
	// files holds the content of the BOM's own file and of all that it includes.
	files []bomFile
}

// A Loader loads BOMs.
type Loader struct {
	Fetcher *fetch.Fetcher
	// Convert may be nil.
	Convert Converter
	// Repin says which pins of the first file do not count, since they are about to be written anew.
	Repin Repin
}

func (loader Loader) start() *loading {
	return &loading{Loader: loader, loaded: map[fetch.Request]*BOM{}}
}

// Load reads a BOM and all that it includes. With signers, the BOM must be signed. It opens no bundle.
func (loader Loader) Load(ctx context.Context, from string, signers fetch.Signers) (*BOM, error) {
	l := loader.start()
	resolved, err := l.load(ctx, fetch.Request{Source: from, Signers: signers}, nil)
	if err != nil {
		return nil, err
	}
	resolved.Reads, resolved.Copies, resolved.Paths, resolved.Fetcher = l.reads, l.copies, l.paths, l.Fetcher
	resolved.files = l.files
	return resolved, nil
}

// LoadEdited is Load for the content that a file is about to get.
func (loader Loader) LoadEdited(ctx context.Context, path string, data []byte) (*BOM, error) {
	key, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	l := loader.start()
	resolved, err := l.resolve(ctx, Document{Name: path, Data: data, Dir: filepath.Dir(path)}, []string{key})
	if err == nil {
		resolved.Copies, resolved.Fetcher = l.copies, l.Fetcher
	}
	return resolved, err
}

// A loading is the state of one Load.
type loading struct {
	Loader
	// loaded keeps a BOM that many others include from being resolved once for each of them.
	loaded map[fetch.Request]*BOM
	reads  []fetch.Request
	copies []*fetch.Copy
	paths  fileset.Inputs
	files  []bomFile
}

// warnOfUnpinned names the providers and includes of a signed BOM that can change without breaking a signature.
func (l *loading) warnOfUnpinned(resolved *BOM) {
	var unpinned []string
	for _, provider := range resolved.Providers {
		if isUnvouched(provider.Request()) {
			unpinned = append(unpinned, provider.Name)
		}
	}
	unpinned = append(unpinned, resolved.unpinned...)
	if len(unpinned) > 0 {
		l.Fetcher.Notify.Warnf("the BOM's signature does not cover the content of %s, for want of a pin; "+
			"its author should run `lcm bom lock`", message.List(unpinned))
	}
}

// isUnvouched reports whether a server or another lcm can change what a request stands for, without anyone's signature.
func isUnvouched(request fetch.Request) bool {
	return request.Signers == "" && (isUnpinned(request) || isLoose(request))
}

func (l *loading) load(ctx context.Context, request fetch.Request, chain []string) (*BOM, error) {
	from, key := request.Source, request.Source
	isLocal := source.IsPath(from) && from != source.BuiltinBOM
	if isLocal {
		key, _ = filepath.Abs(from)
	}
	if slices.Contains(chain, key) {
		return nil, fmt.Errorf("includes form a cycle: %s", strings.Join(append(chain, key), " -> "))
	}
	cacheKey := request
	cacheKey.Source = key
	resolved, seen := l.loaded[cacheKey]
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
	if isLocal {
		l.paths = append(l.paths, doc.Name)
	}
	resolved, err = l.resolve(ctx, doc, append(chain, key))
	if err != nil {
		return nil, err
	}
	if request.Signers != "" {
		l.warnOfUnpinned(resolved)
	}
	l.loaded[cacheKey] = resolved
	return resolved, nil
}

func (l *loading) resolve(ctx context.Context, doc Document, chain []string) (*BOM, error) {
	converted, err := l.convert(ctx, doc)
	if err != nil {
		return nil, err
	}
	parsed, err := bom.Parse(doc.Name, converted.BOM)
	if err != nil {
		return nil, err
	}
	l.files = append(l.files, bomFile{name: doc.Name, spec: parsed.Spec})
	resolved := &BOM{
		Name: parsed.Metadata.Name, Source: doc.Name, Text: doc.Data,
		Copy: doc.copy, Reference: doc.reference, Included: map[string]bool{}, carried: doc.carried,
	}
	repin := KeepPins
	if len(chain) == 1 {
		repin = l.Repin
	}
	positions := map[string]int{}
	add := func(provider *Provider) {
		if at, ok := positions[provider.Name]; ok {
			resolved.Providers[at] = provider
			return
		}
		positions[provider.Name] = len(resolved.Providers)
		resolved.Providers = append(resolved.Providers, provider)
	}
	var releases []bom.KubernetesRelease
	for _, include := range parsed.Spec.Include {
		request, err := doc.includeRequest(include, parsed.Spec.IncludeVerify[include], repin)
		var included *BOM
		if err == nil {
			included, err = l.load(ctx, request, chain)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: include: %w", doc.Name, err)
		}
		resolved.unpinned = slices.Compact(append(resolved.unpinned, included.unpinned...))
		if isUnvouched(request) {
			resolved.unpinned = append(resolved.unpinned, request.Source)
		}
		resolved.Signed = slices.Compact(append(resolved.Signed, included.Signed...))
		if request.Signers != "" {
			resolved.Signed = append(resolved.Signed, request)
		}
		resolved.depth = max(resolved.depth, included.depth+1)
		resolved.add(included.Distribution)
		releases = append(releases, included.Releases...)
		for _, provider := range included.Providers {
			add(provider)
			resolved.Included[provider.Name] = !slices.Contains(parsed.Spec.Exclude, provider.Name)
		}
	}
	own := Distribution{
		Values: parsed.Spec.Values, Images: parsed.Spec.Images, ImageDigests: parsed.Spec.ImageDigests, Foreign: converted.Releases,
	}
	if parsed.Spec.Requires != nil && parsed.Spec.Requires.LCM != "" {
		own.Requires = []string{parsed.Spec.Requires.LCM}
	}
	resolved.add(own)
	for _, name := range parsed.Spec.Exclude {
		if at, ok := positions[name]; ok {
			resolved.Providers[at] = nil
			delete(positions, name)
		} else {
			hint := message.DidYouMean(name, slices.Collect(maps.Keys(positions)))
			l.Fetcher.Notify.Warnf("%s: exclude: no included BOM has %q%s", doc.Name, name, hint)
		}
	}
	for _, entry := range parsed.Spec.Providers {
		if at, isIncluded := positions[entry.Name]; entry.OnlyAddsValues() {
			if !isIncluded {
				hint := message.DidYouMean(entry.Name, slices.Collect(maps.Keys(positions)))
				return nil, fmt.Errorf("%s: %s has only values, and no included BOM has that entry%s", doc.Name, entry.Name, hint)
			}
			add(resolved.Providers[at].withValues(entry))
			continue
		}
		provider, err := NewProvider(l.Fetcher, entry, doc.Dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", doc.Name, entry.Name, err)
		}
		if at, isIncluded := positions[entry.Name]; entry.Included {
			if !isIncluded && repin == KeepPins {
				return nil, staleError(doc.Name, entry)
			}
			if isIncluded {
				resolved.Providers[at], err = resolved.Providers[at].withPins(doc.Name, provider.Entry, repin)
			}
			if err != nil {
				return nil, err
			}
			continue
		}
		provider.Origin, provider.via, provider.carried = doc.Name, doc.Via, doc.carried
		provider.inMemory, provider.Unpinnable = converted.Bundles[entry.Source], converted.Unpinnable
		add(provider)
	}
	resolved.Providers = slices.DeleteFunc(resolved.Providers, func(provider *Provider) bool { return provider == nil })
	if len(resolved.Providers) > label.MaxProviders {
		return nil, fmt.Errorf("%s: more providers than the limit of %d a BOM", doc.Name, label.MaxProviders)
	}
	for _, release := range append(releases, parsed.Spec.KubernetesReleases...) {
		resolved.addRelease(release)
	}
	return resolved, nil
}

func (doc Document) includeRequest(include string, verify *bom.Verify, repin Repin) (request fetch.Request, err error) {
	request = fetch.Request{Source: include, Via: doc.Via, Carried: doc.carried}
	switch tagged, pin := source.Unpin(include); {
	case tagged == source.BuiltinBOM && repin != RenewPins:
		request.Source, request.Digest = tagged, digest.Digest(pin)
	case tagged == source.BuiltinBOM || pin != "" && repin == RenewPins:
		request.Source = tagged
	default:
		if request.Source, err = source.Resolve(doc.Dir, include); err != nil {
			return request, err
		}
	}
	verify, err = mapKeys(verify, keysIn(doc.Dir))
	request.Signers = fetch.SignersOf("", verify)
	return request, err
}
