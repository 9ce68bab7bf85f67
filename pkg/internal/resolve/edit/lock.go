package edit

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Lock pins every image, release, base and include, and returns the entries that it changed. An
// included entry that lacks a pin is copied into the file with one. update moves the file's own pins.
func (e Editor) Lock(ctx context.Context, update bool) (changed []*resolve.Provider, err error) {
	// A pin must be what the server says now, and never a stale answer from the cache.
	strict := e
	strict.Loader.Fetcher = e.Loader.Fetcher.Strict()
	if update {
		strict.Loader.Fetcher = e.Loader.Fetcher.Updating()
	}
	// A provider that cannot be fetched does not keep the others from their pins.
	var failure error
	err = e.edit(ctx, false, func(file *File, _ *resolve.BOM) error {
		if err := strict.lockIncludes(ctx, file, update); err != nil {
			return err
		}
		_, resolved, err := strict.load(ctx, file)
		if err != nil {
			return err
		}
		changed, failure = lockEntries(ctx, file, resolved, update)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return changed, failure
}

func lockEntries(ctx context.Context, file *File, resolved *resolve.BOM, update bool) (changed []*resolve.Provider, err error) {
	own := map[string]bom.Entry{}
	for _, entry := range file.ownEntries() {
		own[entry.Name] = entry
	}
	entries, errs := syncx.Each(syncx.Network, resolved.Providers, func(provider *resolve.Provider) (bom.Entry, error) {
		if _, isOwn := own[provider.Name]; isOwn && update {
			provider = provider.Unpinned()
		}
		return provider.Pinned(ctx)
	})
	for i, provider := range resolved.Providers {
		if provider.Unpinnable != "" {
			provider.Fetcher.Notify.Warnf("%s", provider.Unpinnable)
		}
		entry := entries[i]
		if errs[i] != nil || reflect.DeepEqual(entry, provider.Entry) {
			continue
		}
		provider.Digest = entry.Digest
		changed = append(changed, provider)
		if written, isOwn := own[entry.Name]; isOwn {
			file.Put(withPins(written, entry))
		} else {
			file.Put(relativeTo(file, entry, false))
		}
	}
	return changed, errors.Join(errs...)
}

// withPins returns an entry as its author wrote it, with the pins of a resolved one.
func withPins(written, pinned bom.Entry) bom.Entry {
	written.Digest, written.Files = pinned.Digest, pinned.Files
	if source.IsRemote(written.Source) {
		written.Source = pinned.Source
	}
	hasLocalBase := written.Base != nil && written.Base.Source != "" && source.IsPath(written.Base.Source)
	if pinned.Base != nil && !hasLocalBase {
		written.Base = pinned.Base
	}
	return written
}

// lockIncludes pins the includes in registries.
func (e Editor) lockIncludes(ctx context.Context, file *File, update bool) error {
	for i, include := range file.BOM.Spec.Include {
		tagged, pin := source.Unpin(include)
		if source.Scheme(include) != source.OCI || strings.Contains(tagged, "@") || pin != "" && !update {
			continue
		}
		content, err := e.Loader.Fetcher.Open(ctx, fetch.Request{Source: tagged})
		if err != nil {
			return fmt.Errorf("include: %w", err)
		}
		file.SetInclude(i, tagged+"@"+content.Digest.String())
	}
	return nil
}
