package fetch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// openRelease reads a release. The cache holds its files, and their listing, whose digest is the
// release's pin; so a pin alone leads to verified files, with no request.
func (f *Fetcher) openRelease(ctx context.Context, place string, request Request) (*Content, error) {
	found, err := release.Parse(place)
	if err != nil {
		return nil, err
	}
	found.Warn = f.Notify.Warnf
	r := &remoteRelease{Fetcher: f, Release: found, place: place, request: request}
	pin, listing, err := r.listing(ctx)
	if release.IsRateLimit(err) && pin == "" && found.ServesByName() && !f.strict {
		return r.openPartly(ctx, err)
	}
	if err != nil {
		return nil, err
	}
	files := fileset.Set{}
	for name, sum := range fileset.ParseListing(listing) {
		size, _ := f.Cache.Size(sum)
		files[name] = f.cached(sum, size, func() ([]byte, error) { return r.restore(ctx, name, sum) })
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: digest %s is not that of a release", place, pin)
	}
	content := &Content{Digest: pin, Files: sync.OnceValues(func() (fileset.Set, error) {
		return files, f.pull(slices.Collect(maps.Values(files)))
	})}
	// Spaces separate the names, so a name with a space cannot be kept.
	hasSpace := func(name string) bool { return strings.Contains(name, " ") }
	if names := files.Names(); found.ServesByName() && !slices.ContainsFunc(names, hasSpace) {
		content.Names = strings.Join(names, " ")
	}
	return content, nil
}

// A remoteRelease is one release being read through the cache.
type remoteRelease struct {
	*Fetcher
	*release.Release
	place   string
	request Request
}

// rateWindow is the time in which GitHub counts requests.
const rateWindow = time.Hour

// listing returns the release's pin and the listing that it names. After a failure the pin is the request's.
func (r *remoteRelease) listing(ctx context.Context) (digest.Digest, []byte, error) {
	ask := func() ([]byte, error) {
		files, err := r.fresh(ctx)
		if err != nil {
			return nil, err
		}
		return files.Listing()
	}
	if pin := r.request.Digest; pin != "" {
		listing, err := r.pinnedListing(func() ([]byte, error) {
			if listing := r.listingByName(ctx); listing != nil {
				return listing, nil
			}
			return ask()
		})
		return pin, listing, err
	}
	// On github.com the last answer stands, until a pull or a lock asks again.
	known, isKnown := r.Cache.Get(r.place)
	isRecent := r.IsAnonymous() && !r.updating && r.Cache.Age(r.place) < rateWindow
	if isKnown && release.IsPublicGitHub(r.request.Source) && (!r.strict || isRecent) {
		return digest.FromBytes(known), known, nil
	}
	pin, listing, err := r.latest(r.place, r.request.CachedOnly, ask)
	if err != nil {
		return "", nil, err
	}
	if r.strict {
		r.Cache.Renew(r.place)
	}
	return pin, listing, nil
}

// fresh returns the files that the server's API lists now.
func (r *remoteRelease) fresh(ctx context.Context) (fileset.Set, error) {
	if r.request.CachedOnly {
		return nil, notCached(r.place)
	}
	// Several providers share Cluster API's release, each with its own request.
	return r.releases.Get(r.place, func() (files fileset.Set, err error) {
		assets, err := r.Assets(ctx, r.http)
		if err == nil {
			files, err = r.download(ctx, assets)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.place, err)
		}
		return files, nil
	})
}

// restore downloads a file of a known listing that the cache has lost.
func (r *remoteRelease) restore(ctx context.Context, name string, sum digest.Digest) ([]byte, error) {
	if file, err := r.named(ctx, name); err == nil && file.Digest == sum {
		return file.Read()
	}
	current, err := r.fresh(ctx)
	if err == nil && current[name].Digest != sum {
		err = fmt.Errorf("%s: %s has changed on the server, and the cache lacks the earlier one", r.place, name)
		err = message.WithHint(err, updatePinHint)
	}
	if err != nil {
		return nil, err
	}
	return current.Read(name)
}

// pinnedListing returns the listing that a pin names. The server is asked unless the cache saw that
// pin at this very place: a pin left over from another version must not stand in for the new one.
func (r *remoteRelease) pinnedListing(ask func() ([]byte, error)) ([]byte, error) {
	pin := r.request.Digest
	name := r.place + "@" + pin.String()
	cached, isCached := r.Cache.Blob(pin)
	_, wasPinned := r.Cache.Resolve(name)
	last, _ := r.Cache.Resolve(r.place)
	if isCached && (wasPinned || last == pin) {
		_ = r.Cache.PutRef(name, pin) // a read-only cache still serves
		return cached, nil
	}
	listing, err := ask()
	if err != nil {
		return nil, err
	}
	if err := checkPin(r.request, digest.FromBytes(listing)); err != nil {
		return nil, err
	}
	return listing, r.stored(r.Cache.Put(name, listing))
}

// openMirroredRelease reads a release that a mirror keeps as an image. The pin stays the release's.
func (f *Fetcher) openMirroredRelease(ctx context.Context, place string, request Request) (*Content, error) {
	open := func(cachedOnly bool) (*Content, error) {
		content, err := f.openImage(ctx, place, Request{Source: place, Version: request.Version, CachedOnly: cachedOnly})
		if err != nil {
			return nil, err
		}
		return content.unpacked(request)
	}
	// Cached files that match the pin are right wherever the mirror's tag points now.
	if request.Digest != "" && !request.CachedOnly {
		if content, err := open(true); err == nil {
			return content, nil
		}
	}
	return open(request.CachedOnly)
}
