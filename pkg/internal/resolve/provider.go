package resolve

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Provider is a BOM's entry, with its paths resolved.
type Provider struct {
	bom.Entry
	// Origin is the BOM that lists it.
	Origin string
	// Unpinnable is set for a provider of a converted BOM, and says why it can have no pin.
	Unpinnable string
	Fetcher    *fetch.Fetcher

	// inMemory, if not nil, returns the files in place of the Fetcher.
	inMemory func() (fileset.Set, error)
	via      *fetch.Copy
	carried  *fetch.Content
	opened   syncx.Memo[struct{}, *Bundle]
}

// NewProvider returns the provider of an entry whose paths are relative to dir.
func NewProvider(fetcher *fetch.Fetcher, entry bom.Entry, dir string) (*Provider, error) {
	var err error
	entry.Source, err = source.Resolve(dir, entry.Source)
	if err != nil {
		return nil, err
	}
	if replacesBase(entry) {
		base := *entry.Base
		base.Source, err = source.Resolve(dir, base.Source)
		if err != nil {
			return nil, err
		}
		entry.Base = &base
	}
	entry, err = MapKeys(entry, keysIn(dir))
	return &Provider{Entry: entry, Fetcher: fetcher}, err
}

// replacesBase reports whether an entry names a base of its own, and does not just pin its bundle's.
func replacesBase(entry bom.Entry) bool { return entry.Base != nil && entry.Base.Source != "" }

// InMemory returns the provider of some files.
func InMemory(fetcher *fetch.Fetcher, entry bom.Entry, files fileset.Set) *Provider {
	return &Provider{Entry: entry, Fetcher: fetcher, inMemory: func() (fileset.Set, error) { return files, nil }}
}

// IsCached reports whether the provider's own files can be had without a request.
func (p *Provider) IsCached(ctx context.Context) bool {
	if p.inMemory != nil {
		return true
	}
	request := p.Request()
	request.CachedOnly = true
	content, err := p.Fetcher.Open(ctx, request)
	if err == nil {
		_, err = content.Files()
	}
	return err == nil
}

// Type returns what the provider does.
func (p *Provider) Type() label.Type { return label.TypeOf(p.Name) }

// Request returns what to ask of the fetcher for the provider's own files.
func (p *Provider) Request() fetch.Request {
	return fetch.Request{
		Source: p.Source, Version: p.Version, Digest: digest.Digest(p.Digest), Names: p.Files,
		Signers: fetch.SignersOf(p.PublicKey, p.Verify), Via: p.via, Carried: p.carried,
	}
}

// Content resolves the provider's source, and downloads at most a manifest of an image.
func (p *Provider) Content(ctx context.Context) (*fetch.Content, error) {
	content, err := p.fetch(ctx)
	if err == nil && content.Annotations != nil {
		name := content.Annotations[oci.NameAnnotation]
		// One upstream release may hold providers of several types, as Cluster API's own does.
		file, _ := layout.Components(content.Listed, p.Name, p.Components)
		if file != "" && file != "components.yaml" && label.TypeOf(name) != p.Type() {
			name = ""
		}
		err = p.checkIdentity(name, content.Annotations[oci.VersionAnnotation])
	}
	return content, p.Wrap(err)
}

func (p *Provider) fetch(ctx context.Context) (*fetch.Content, error) {
	if p.inMemory == nil {
		return p.Fetcher.Open(ctx, p.Request())
	}
	files, err := p.inMemory()
	if err != nil {
		return nil, err
	}
	return fetch.InMemory(p.Request(), files)
}

// Through returns the provider, not yet opened, with another fetcher.
func (p *Provider) Through(fetcher *fetch.Fetcher) *Provider {
	return &Provider{
		Entry: p.Entry, Origin: p.Origin, Unpinnable: p.Unpinnable, Fetcher: fetcher, inMemory: p.inMemory, via: p.via, carried: p.carried,
	}
}

// SameAs reports whether two entries stand for the same files. Two copies may hold different ones under one name.
func (p *Provider) SameAs(other *Provider) bool {
	neitherIsCopied := p.via == nil && other.via == nil && (p.carried == other.carried || !source.IsBuiltin(p.Source))
	isPinned := p.Digest != "" && p.Base == nil
	return reflect.DeepEqual(p.Entry, other.Entry) && (neitherIsCopied || isPinned)
}

// checkIdentity refuses a bundle whose stated name or version differs from its entry's.
func (p *Provider) checkIdentity(name, version string) error {
	if name != "" && p.Name != "" && name != p.Name {
		return fmt.Errorf("the bundle at %s is named %s; correct the name or the source", p.Source, name)
	}
	// An entry that replaces the base has the version of that base, not the bundle's.
	if version != "" && p.Version != "" && !label.SameVersion(version, p.Version) && !replacesBase(p.Entry) {
		err := fmt.Errorf("the bundle at %s has version %s, not %s", p.Source, version, p.Version)
		if p.Digest == "" {
			return fmt.Errorf("%w; correct the version or the source", err)
		}
		return message.WithHint(err, message.Hint{
			CommandLine: "correct the version or the source, or move the pin with `lcm bom lock --update`",
			API:         "correct the version or the source, or move the pin by LockBOM with Update",
		})
	}
	return nil
}

// Open returns the provider's bundle, with all its own files at hand.
func (p *Provider) Open(ctx context.Context) (*Bundle, error) {
	return p.opened.Get(struct{}{}, func() (*Bundle, error) {
		content, err := p.Content(ctx)
		if err != nil {
			return nil, err
		}
		opened, err := p.newBundle(content)
		return opened, p.Wrap(err)
	})
}

// Wrap puts the provider's name before an error.
func (p *Provider) Wrap(err error) error {
	if err == nil || p.Name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}

// OpenSource opens a bundle that no BOM lists. Its name and version are the given ones, else its
// own, else those of a NAME/VERSION folder; they stay empty where nothing states them.
func OpenSource(ctx context.Context, fetcher *fetch.Fetcher, entry bom.Entry) (*Bundle, error) {
	provider := &Provider{Entry: entry, Fetcher: fetcher}
	opened, err := provider.Open(ctx)
	if err != nil {
		return nil, err
	}
	name, version := guess(ctx, entry.Source, opened.Own)
	if entry.Version == "" && replacesBase(entry) {
		entry.Version, err = baseVersion(ctx, opened)
		if err != nil {
			return nil, err
		}
	}
	provider.Name = cmp.Or(entry.Name, opened.stated.Name, opened.content.Annotations[oci.NameAnnotation], name)
	provider.Version = cmp.Or(entry.Version, opened.Spec.Version, opened.content.Annotations[oci.VersionAnnotation], version)
	return opened, nil
}

// Identified refuses a provider without a valid name and version.
func (p *Provider) Identified() error {
	if p.Name == "" || p.Version == "" {
		return message.WithHint(fmt.Errorf("%s does not state its name and version", p.Source), message.Hint{
			CommandLine: "pass --name and --version, or add a provider.yaml",
			API:         "set Name and Version, or add a provider.yaml",
		})
	}
	if err := label.Check(p.Name); err != nil {
		return err
	}
	_, err := label.ParseVersion(p.Version)
	return err
}
