package fetch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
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
	if names := strings.Join(files.Names(), " "); found.ServesByName() && strings.Count(names, " ") == len(files)-1 {
		content.Names = names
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
		listing, err := r.pinnedListing(r.place, r.request, func() ([]byte, error) {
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
		err = fmt.Errorf("%s: %s has changed on the server, and the cache lacks the earlier one; run `lcm bom lock --update`", r.place, name)
	}
	if err != nil {
		return nil, err
	}
	return current.Read(name)
}

// pinnedListing returns the listing that a pin names. The server is asked unless the cache saw that
// pin at this very place: a pin left over from another version must not stand in for the new one.
func (f *Fetcher) pinnedListing(place string, request Request, ask func() ([]byte, error)) ([]byte, error) {
	name := place + "@" + request.Digest.String()
	cached, isCached := f.Cache.Blob(request.Digest)
	_, seen := f.Cache.Resolve(name)
	if last, _ := f.Cache.Resolve(place); !isCached || !seen && last != request.Digest {
		listing, err := ask()
		if err != nil {
			return nil, err
		}
		if err := checkPin(request, digest.FromBytes(listing)); err != nil {
			return nil, err
		}
		return listing, f.stored(f.Cache.Put(name, listing))
	}
	_ = f.Cache.PutRef(name, request.Digest) // a read-only cache still serves
	return cached, nil
}

// download returns some of the release's files, and gets those that the cache lacks.
func (r *remoteRelease) download(ctx context.Context, assets []release.Asset) (fileset.Set, error) {
	var mu sync.Mutex
	var budget fileset.Budget
	files := fileset.Set{}
	_, err := syncx.Map(releaseDownloads, assets, func(asset release.Asset) (struct{}, error) {
		file, err := r.asset(r.place, asset, func() (digest.Digest, io.ReadCloser, error) {
			body, err := r.Release.Open(ctx, r.http, asset)
			return asset.Digest, body, err
		})
		if err != nil {
			return struct{}{}, fmt.Errorf("%s: %w", asset.Name, err)
		}
		mu.Lock()
		defer mu.Unlock()
		files[asset.Name] = file
		return struct{}{}, budget.Spend(asset.Name, file.Size)
	})
	return files, err
}

// releaseDownloads is low because GitHub limits clients that make many requests at once.
const releaseDownloads = 6

func (f *Fetcher) asset(place string, asset release.Asset, open opener) (fileset.File, error) {
	get := func() ([]byte, error) {
		data, err := download(fileset.MaxFileSize, open)
		if err == nil && asset.Size != 0 && int64(len(data)) != asset.Size {
			err = fmt.Errorf("got %d bytes, but the release states %d", len(data), asset.Size)
		}
		return data, err
	}
	name := strings.Join([]string{assetPrefix + place, asset.Name, asset.Revision}, " ")
	sum := asset.Digest
	if sum == "" && asset.Revision != "" {
		sum, _ = f.Cache.Resolve(name)
	}
	data, known := f.Cache.Blob(sum)
	if !known {
		var err error
		data, err = f.withProgress(get)
		if err != nil {
			return fileset.File{}, err
		}
		if err := f.stored(f.Cache.Put(name, data)); err != nil {
			return fileset.File{}, err
		}
	}
	file := fileset.Bytes(data)
	file.Digest = digest.FromBytes(data)
	return file, nil
}

// assetPrefix starts the cache's name for one revision of a release's file.
const assetPrefix = "asset/"

// openMirroredRelease reads a release that a mirror keeps as an image. The pin stays the release's.
func (f *Fetcher) openMirroredRelease(ctx context.Context, place string, request Request) (*Content, error) {
	image := Request{Source: place, Version: request.Version, CachedOnly: request.CachedOnly}
	open := func() (*Content, error) {
		content, err := f.openImage(ctx, place, image)
		if err != nil {
			return nil, err
		}
		return local(request)(content.Files())
	}
	if request.Digest != "" && !image.CachedOnly {
		image.CachedOnly = true
		if content, err := open(); err == nil {
			return content, nil
		}
		image.CachedOnly = false
	}
	return open()
}
