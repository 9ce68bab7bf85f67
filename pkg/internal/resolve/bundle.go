package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

const maxBaseDepth = 8

// A Bundle is a provider's files.
type Bundle struct {
	*Provider
	// Spec is provider.yaml's, or empty.
	Spec bundle.Spec
	// Own holds the files without those of the base.
	Own fileset.Set
	// BaseRequest names the base; it is nil without one.
	BaseRequest *fetch.Request

	content *fetch.Content
	// stated is provider.yaml's metadata.
	stated   bom.Metadata
	merged   syncx.Memo[FetchPolicy, fileset.Set]
	unlisted syncx.Memo[struct{}, []*fetch.Content]
}

// A FetchPolicy says whether a remote base is skipped, read from the cache or fetched.
type FetchPolicy int

// The policies, from the strictest.
const (
	// Local leaves such a base out, so the result does not depend on the cache.
	Local FetchPolicy = iota
	// Cached takes it from the cache, or fails with fetch.ErrNotCached.
	Cached
	// Remote fetches it.
	Remote
)

func (p *Provider) newBundle(content *fetch.Content) (*Bundle, error) {
	files, err := content.Files()
	if err != nil {
		return nil, err
	}
	if err := CheckIsBundle(files, p.Source); err != nil && p.Base == nil {
		return nil, err
	}
	metadata, base, err := readProviderFile(files, p.Source)
	if err != nil {
		return nil, err
	}
	// The built-in cert-manager follows the entry's version, so a stored BOM stays valid when lcm embeds a newer one.
	if p.Name == label.CertManagerName && source.IsBuiltin(p.Source) && base != nil && p.Version != "" {
		version := label.WithV(p.Version)
		base.Source = strings.ReplaceAll(base.Source, metadata.Spec.Version, version)
		metadata.Spec.Version = version
	}
	if err := p.checkIdentity(metadata.Metadata.Name, metadata.Spec.Version); err != nil {
		return nil, err
	}
	switch {
	case replacesBase(p.Entry):
		replaced := cmp.Or(base, &fetch.Request{})
		base = &fetch.Request{Source: p.Base.Source, Digest: digest.Digest(p.Base.Digest), Names: p.Base.Files}
		// Another version of the bundle's own base needs the same signature.
		if source.SameRepository(replaced.Source, base.Source) {
			base.Signers = replaced.Signers
		}
	case p.Base != nil && base != nil:
		base.Digest = cmp.Or(digest.Digest(p.Base.Digest), base.Digest)
		base.Names = cmp.Or(p.Base.Files, base.Names)
	}
	if p.Base != nil && p.Base.Verify != nil {
		if base == nil {
			return nil, errors.New("base.verify is set, but the bundle has no base")
		}
		base.Signers = fetch.SignersOf("", p.Base.Verify)
	}
	if base != nil {
		base.Version, base.Via, base.Carried = cmp.Or(p.Version, metadata.Spec.Version), p.via, p.carried
		if content.Signer != "" && isUnpinned(*base) && base.Signers == "" {
			p.Fetcher.Notify.Warnf("the signature of %s does not cover its base %s, which has no pin; run `lcm bom lock`",
				p.Name, base.Source)
		}
	}
	return &Bundle{Provider: p, Spec: metadata.Spec, Own: files, BaseRequest: base, content: content, stated: metadata.Metadata}, nil
}

// CheckIsBundle refuses files of which none has a meaning in a bundle, and says what they are.
func CheckIsBundle(files fileset.Set, from string) error {
	if layout.IsBundle(files) {
		return nil
	}
	return fmt.Errorf("%s holds no bundle files, such as provider.yaml, metadata.yaml or a components file; found: %s",
		from, message.List(files.Names()))
}

// readProviderFile returns the provider.yaml among files, or an empty one, and the base that it names.
func readProviderFile(files fileset.Set, from string) (*bundle.Provider, *fetch.Request, error) {
	if !files.Has(bundle.ProviderFile) {
		return &bundle.Provider{}, nil, nil
	}
	data, err := files.Read(bundle.ProviderFile)
	if err != nil {
		return nil, nil, err
	}
	metadata, err := bundle.ParseProvider(bundle.ProviderFile, data)
	if err != nil || metadata.Spec.Base == nil {
		return metadata, nil, err
	}
	if !source.IsPath(from) {
		from = ""
	}
	base, err := source.Resolve(from, metadata.Spec.Base.Source)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: base: %w", bundle.ProviderFile, err)
	}
	verify, err := mapKeys(metadata.Spec.Base.Verify, keysIn(from))
	return metadata, &fetch.Request{
		Source: base, Version: metadata.Spec.Version, Digest: digest.Digest(metadata.Spec.Base.Digest), Names: metadata.Spec.Base.Files,
		Signers: fetch.SignersOf("", verify),
	}, err
}

// IsBuiltin reports whether the bundle's own files are part of lcm. A BOM or a copy may hold others under such a name.
func (b *Bundle) IsBuiltin() bool { return b.content.IsEmbedded }

// Verify refuses a bundle that none of some signers has signed.
func (b *Bundle) Verify(ctx context.Context, signers fetch.Signers) error {
	_, err := b.Fetcher.Verify(ctx, b.content, signers, b.via)
	return err
}

// Pin returns the digest of the bundle's own content, or "" for a folder or an embedded bundle.
func (b *Bundle) Pin() digest.Digest { return b.content.Digest }

// Files returns the bundle's files over those of its chain of bases.
func (b *Bundle) Files(ctx context.Context, policy FetchPolicy) (fileset.Set, error) {
	return b.merged.Get(policy, func() (fileset.Set, error) {
		below, _, err := b.Bases(ctx, policy)
		if err != nil {
			return nil, err
		}
		return b.Own.Over(below), nil
	})
}

// Bases returns the merged files of the bundle's chain of bases, and the request for each, nearest first.
func (b *Bundle) Bases(ctx context.Context, policy FetchPolicy) (files fileset.Set, chain []fetch.Request, err error) {
	for base := b.BaseRequest; base != nil && (policy != Local || !source.IsRemote(base.Source)); {
		if len(chain) == maxBaseDepth {
			return nil, nil, b.Wrap(fmt.Errorf("bases are nested more than %d deep, or form a cycle", maxBaseDepth))
		}
		request := *base
		request.CachedOnly, request.Via, request.Carried = policy == Cached, b.via, b.carried
		var below fileset.Set
		content, err := b.Fetcher.Open(ctx, request)
		if err == nil {
			below, err = content.Files()
		}
		if err == nil {
			_, base, err = readProviderFile(below, request.Source)
		}
		if err != nil {
			return nil, nil, b.Wrap(fmt.Errorf("base: %w", err))
		}
		files, chain = files.Over(below), append(chain, request)
	}
	return files, chain, nil
}

// FindComponents returns the name of the components file, or "", and files that hold it.
func (b *Bundle) FindComponents(ctx context.Context, policy FetchPolicy) (fileset.Set, string, error) {
	declared := cmp.Or(b.Components, b.Spec.Components)
	conventional := b.Type().ComponentsFile()
	// No file of the base could take precedence over this one.
	if first := cmp.Or(declared, conventional); b.Own.Has(first) {
		return b.Own, first, nil
	}
	files, err := b.Files(ctx, policy)
	if err != nil {
		return nil, "", err
	}
	// The declared file may be in a base that was left out.
	if policy == Local && b.BaseRequest != nil && declared != "" && !files.Has(declared) {
		return nil, "", nil
	}
	if policy == Remote {
		files, err = b.Seek(ctx, declared, conventional, "components.yaml")
		if err != nil {
			return nil, "", err
		}
	}
	name, err := layout.Components(files, b.Name, declared)
	return files, name, b.Wrap(err)
}

// AppliesTo reports whether an overlay bundle is meant for a provider.
func (b *Bundle) AppliesTo(provider string) bool {
	targets := b.Spec.AppliesTo
	return len(targets) == 0 || slices.Contains(targets, provider) || slices.Contains(targets, label.Short(provider))
}
