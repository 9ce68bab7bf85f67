package fetch

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/release"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// releaseDownloads is low because GitHub limits clients that make many requests at once.
const releaseDownloads = 6

// assetPrefix starts the cache's name for one revision of a release's file.
const assetPrefix = "asset/"

// download returns some of the release's files, and gets those that the cache lacks.
func (r *remoteRelease) download(ctx context.Context, assets []release.Asset) (fileset.Set, error) {
	var mu sync.Mutex
	var budget fileset.Budget
	files := fileset.Set{}
	_, err := syncx.Map(releaseDownloads, assets, func(asset release.Asset) (struct{}, error) {
		file, err := r.asset(ctx, asset)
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

// asset returns one file, from the cache if its digest or revision is known there.
func (r *remoteRelease) asset(ctx context.Context, asset release.Asset) (fileset.File, error) {
	open := func() (digest.Digest, io.ReadCloser, error) {
		body, err := r.Release.Open(ctx, r.http, asset)
		return asset.Digest, body, err
	}
	get := func() ([]byte, error) {
		data, err := download(fileset.MaxFileSize, open)
		if err == nil && asset.Size != 0 && int64(len(data)) != asset.Size {
			err = fmt.Errorf("got %d bytes, but the release states %d", len(data), asset.Size)
		}
		return data, err
	}
	name := strings.Join([]string{assetPrefix + r.place, asset.Name, asset.Revision}, " ")
	sum := asset.Digest
	if sum == "" && asset.Revision != "" {
		sum, _ = r.Cache.Resolve(name)
	}
	data, known := r.Cache.Blob(sum)
	if !known {
		var err error
		data, err = r.withProgress(get)
		if err != nil {
			return fileset.File{}, err
		}
		if err := r.stored(r.Cache.Put(name, data)); err != nil {
			return fileset.File{}, err
		}
	}
	file := fileset.Bytes(data)
	file.Digest = digest.FromBytes(data)
	return file, nil
}
