package resolve

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/provider/layout"
)

// ErrNoUpstream says that a provider is a folder or a built-in bundle with no remote base, so that it has no other versions.
var ErrNoUpstream = errors.New("it comes from no registry and no release, so it has no other versions")

// ErrInCopy says that a provider comes from a copy, and that no mirror stands in for its server.
var ErrInCopy = errors.New("it comes from a copy, which holds one version; look for newer ones where the copy was made")

// An Update says which newer versions a provider has. Each is "" where there is none.
type Update struct {
	// Patch is the newest of its minor version, Newest the newest whose contract fits core, and Latest the newest of all.
	Patch, Newest, Latest string
}

// upstream returns the source that gives a provider its version, and whether that is its base.
func (p *Provider) upstream(ctx context.Context) (place string, isBase bool, err error) {
	switch {
	case p.Base != nil && source.IsRemote(p.Base.Source):
		return p.Base.Source, true, nil
	case source.IsRemote(p.Source):
		return p.Source, false, nil
	}
	bundle, err := p.Open(ctx)
	if err != nil {
		return "", false, err
	}
	if bundle.BaseRequest == nil || !source.IsRemote(bundle.BaseRequest.Source) {
		return "", false, p.Wrap(ErrNoUpstream)
	}
	return bundle.BaseRequest.Source, true, nil
}

// At returns the provider at another version, without that version's pin. If the version comes from the base, only the base moves.
func (p *Provider) At(ctx context.Context, tag string) (*Provider, error) {
	place, isBase, err := p.upstream(ctx)
	if err == nil {
		place, err = fetch.WithTag(place, tag)
	}
	if err != nil {
		return nil, err
	}
	moved := p.Through(p.Fetcher.Strict())
	// A copy holds no other version.
	if source.IsRemote(moved.Source) || isBase && source.IsBuiltin(moved.Source) {
		moved.via = nil
	}
	moved.Version = label.WithV(tag)
	switch {
	case isBase:
		moved.Base = baseAt(p.Base, place)
	case p.Base != nil && p.Base.Source == "":
		moved.Source, moved.Digest, moved.Files, moved.Base = place, "", "", baseAt(p.Base, "")
	default:
		moved.Source, moved.Digest, moved.Files = place, "", ""
	}
	return moved, nil
}

// Contract returns the contract of the provider's version, or "" if it states none.
func (p *Provider) Contract(ctx context.Context) (string, error) {
	bundle, err := p.Open(ctx)
	if err != nil {
		return "", err
	}
	files, err := bundle.Files(ctx, Remote)
	if err != nil || !files.Has(layout.MetadataFile) {
		return "", err
	}
	contract, err := layout.Contract(files, p.Version)
	return contract, p.Wrap(err)
}

// Versions returns the provider's releases, from the lowest.
func (p *Provider) Versions(ctx context.Context) ([]*semver.Version, error) {
	place, _, err := p.upstream(ctx)
	if err != nil {
		return nil, err
	}
	if p.via != nil && p.Fetcher.Config.Mirror(place) == place {
		return nil, p.Wrap(ErrInCopy)
	}
	tags, err := p.Fetcher.Tags(ctx, place)
	return label.Releases(tags), p.Wrap(err)
}

// Updates looks for newer versions of a provider. It opens the newest of each minor version, until one fits the contract of core.
func (b *BOM) Updates(ctx context.Context, p *Provider) (update Update, err error) {
	versions, err := p.Versions(ctx)
	if err != nil {
		return update, err
	}
	current, _ := label.ParseVersion(p.Version) // it was checked when the BOM was read
	var candidates []*semver.Version
	for _, version := range slices.Backward(versions) {
		sameMinor := func(other *semver.Version) bool {
			return other.Major() == version.Major() && other.Minor() == version.Minor()
		}
		if label.CompareVersions(version, current) > 0 && !slices.ContainsFunc(candidates, sameMinor) {
			candidates = append(candidates, version)
			if sameMinor(current) {
				update.Patch = version.Original()
			}
		}
	}
	if len(candidates) == 0 {
		return update, nil
	}
	update.Latest = candidates[0].Original()
	for _, version := range candidates {
		fits := version.Original() == update.Patch
		if !fits {
			fits, err = b.fits(ctx, p, version.Original())
			if err != nil {
				return update, fmt.Errorf("%s: %w", version.Original(), err)
			}
		}
		if fits {
			update.Newest = version.Original()
			break
		}
	}
	return update, nil
}

// fits reports whether the BOM's core takes a provider at a version. A new core must take the contract of the present one.
func (b *BOM) fits(ctx context.Context, p *Provider, tag string) (bool, error) {
	core := b.Get(label.CoreName)
	if core == nil || p.Type() == label.CertManager || p.Type() == label.Overlay {
		return true, nil
	}
	moved, err := p.At(ctx, tag)
	if err != nil {
		return false, err
	}
	own, ownErr := moved.Contract(ctx)
	present, coreErr := core.Contract(ctx)
	if errors.Is(ownErr, layout.ErrNoSeries) {
		// A bundle's own metadata.yaml may not know so new a base.
		return false, coreErr
	}
	if p.Type() == label.Core {
		own, present = present, own
	}
	return own == "" || present == "" || layout.Accepts(present, own), errors.Join(ownErr, coreErr)
}
