package lcm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/cache"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A CacheEntry is an image or a release in the cache. Entries may share files.
type CacheEntry struct {
	Source string `json:"source"`
	Digest string `json:"digest"`
	Size   int64  `json:"size"`
	// Complete says that it can be used offline.
	Complete bool      `json:"complete"`
	LastUsed time.Time `json:"lastUsed"`
}

// A CacheResult says what an operation found in the cache.
type CacheResult struct {
	// Files counts all before the operation.
	Files int `json:"files"`
	// Removed holds the paths of the files that it removed, and Freed their size in bytes.
	Removed []string `json:"removed"`
	Freed   int64    `json:"freed"`
}

// PruneOptions say what PruneCache removes.
type PruneOptions struct {
	// UnusedFor spares what was used within this time. Use is noted to the hour.
	UnusedFor time.Duration
	// All spares nothing, not even the BOM in use.
	All bool
	// DryRun only reports.
	DryRun bool
}

// ListCache returns the sources that the cache holds.
func (c *Client) ListCache(context.Context) ([]CacheEntry, error) {
	files, err := c.cache.Files()
	entries := []CacheEntry{}
	for _, held := range fetch.Inventory(files) {
		entries = append(entries, CacheEntry{
			Source: held.Source, Digest: held.Digest.String(), Size: held.Size, Complete: held.Complete,
			LastUsed: held.Used.UTC().Truncate(time.Second),
		})
	}
	return entries, err
}

// VerifyCache reads every file of the cache, and removes the damaged ones.
func (c *Client) VerifyCache(ctx context.Context) (*CacheResult, error) {
	files, err := c.cache.Files()
	if err != nil {
		return nil, err
	}
	damaged := slices.DeleteFunc(slices.Clone(files), func(file cache.File) bool { return ctx.Err() != nil || !file.IsDamaged() })
	return newCacheResult(files, damaged), errors.Join(ctx.Err(), cache.Remove(damaged))
}

// PruneCache removes what the BOM in use does not need. It is safe beside other operations and processes.
func (c *Client) PruneCache(ctx context.Context, options PruneOptions) (*CacheResult, error) {
	files, err := c.cache.Files()
	if err != nil {
		return nil, err
	}
	var needed sync.Map
	if !options.All {
		if err := c.noteNeeded(ctx, &needed); err != nil {
			return nil, err
		}
	}
	stale := cache.Stale(files, func(file cache.File) bool {
		_, isNeeded := needed.Load(file.Blob)
		return isNeeded || !options.All && time.Since(file.Touched) < options.UnusedFor
	})
	if !options.DryRun {
		err = cache.Remove(stale)
	}
	return newCacheResult(files, stale), err
}

// noteNeeded opens all of the BOM that the cache has, and notes the blobs that this takes.
func (c *Client) noteNeeded(ctx context.Context, needed *sync.Map) error {
	offline := *c
	offline.options.Offline, offline.cache.Used = true, needed
	return perform(&offline, noInputs, func(call *call) error {
		loaded, err := call.loadBOM(ctx)
		if err != nil {
			return message.WithHint(fmt.Errorf("cannot tell what the BOM needs, so nothing was pruned: %w", err), message.Hint{
				CommandLine: "pass another --bom, or --all",
				API:         "set another Options.BOM, or All",
			})
		}
		// A provider that is not in the cache needs nothing of it.
		_, _ = syncx.Each(syncx.Cores(), loaded.Providers, func(provider *resolve.Provider) (fileset.Set, error) {
			bundle, err := provider.Open(ctx)
			if err != nil {
				return nil, err
			}
			return bundle.Files(ctx, resolve.Remote)
		})
		return ctx.Err()
	})
}

func newCacheResult(files, removed []cache.File) *CacheResult {
	result := &CacheResult{Files: len(files), Removed: []string{}}
	for _, file := range removed {
		result.Removed = append(result.Removed, file.Path)
		result.Freed += file.Size
	}
	return result
}
