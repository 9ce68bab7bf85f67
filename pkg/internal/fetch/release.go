package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// openRelease reads a release. The cache holds its files, and their listing, whose digest is the
// release's pin; so a pin alone leads to verified files, with no request.
func (f *Fetcher) openRelease(ctx context.Context, place string, request Request) (*Content, error) {
	fresh := func() (fileset.Set, error) {
		if request.CachedOnly {
			return nil, notCached(place)
		}
		// Several providers share Cluster API's release, each with its own request.
		return f.releases.Get(place, func() (fileset.Set, error) {
			files, err := f.pullRelease(ctx, place)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place, err)
			}
			return files, nil
		})
	}
	ask := func() ([]byte, error) {
		files, err := fresh()
		if err != nil {
			return nil, err
		}
		return files.Listing()
	}
	pin := request.Digest
	var listing []byte
	var err error
	if pin == "" {
		pin, listing, err = f.latest(place, request.CachedOnly, ask)
	} else {
		listing, err = f.pinnedListing(place, request, ask)
	}
	if err != nil {
		return nil, err
	}
	files := fileset.Set{}
	for name, sum := range fileset.ParseListing(listing) {
		size, _ := f.Cache.Size(sum)
		files[name] = f.cached(sum, size, func() ([]byte, error) {
			current, err := fresh()
			if err == nil && current[name].Digest != sum {
				err = fmt.Errorf("%s: %s has changed on the server, and the cache lacks the version of digest %s", place, name, pin)
			}
			if err != nil {
				return nil, err
			}
			return current.Read(name)
		})
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: digest %s is not that of a release", place, pin)
	}
	return &Content{Digest: pin, Files: sync.OnceValues(func() (fileset.Set, error) {
		return files, f.pull(slices.Collect(maps.Values(files)))
	})}, nil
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

// pullRelease asks the server for a release's files, and downloads those that the cache lacks.
func (f *Fetcher) pullRelease(ctx context.Context, place string) (fileset.Set, error) {
	found, err := release.Parse(place)
	if err != nil {
		return nil, err
	}
	assets, err := found.Assets(ctx, f.http)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var budget fileset.Budget
	files := fileset.Set{}
	_, err = syncx.Map(releaseDownloads, assets, func(asset release.Asset) (struct{}, error) {
		file, err := f.asset(place, asset, func() (digest.Digest, io.ReadCloser, error) {
			body, err := found.Open(ctx, f.http, asset)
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

// LatestRelease returns the tag of the newest release of the project that a release belongs to.
func (f *Fetcher) LatestRelease(ctx context.Context, address string) (string, error) {
	if f.Offline {
		return "", errors.New("the newest release cannot be found with --offline; name a version")
	}
	found, err := release.Parse(f.Config.Mirror(address))
	if err != nil {
		return "", fmt.Errorf("%w; name a version", err)
	}
	return found.Latest(ctx, f.http)
}
