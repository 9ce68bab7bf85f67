package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// LockOptions say which pins Lock writes.
type LockOptions struct {
	// Update moves the file's own pins, and Images adds those of the container images that ListImages gives.
	Update, Images bool
	ListImages     func(*resolve.BOM) ([]string, error)
}

// Lock pins every source, base and include that is not a folder or a file, and returns the entries that it changed.
func (e Editor) Lock(ctx context.Context, options LockOptions) (changed []*resolve.Provider, err error) {
	e.Loader.Repin = resolve.DropStalePins
	// A pin must be what the server says now, and never a stale answer from the cache.
	fetcher := e.Loader.Fetcher.Strict()
	if options.Update {
		e.Loader.Repin, fetcher = resolve.RenewPins, e.Loader.Fetcher.Updating()
	}
	e.Loader.Fetcher = fetcher
	// A provider that cannot be fetched does not keep the others from their pins.
	var failure error
	err = e.edit(ctx, false, func(file *File, resolved *resolve.BOM) error {
		if err := e.lockIncludes(ctx, file, options.Update); err != nil {
			return err
		}
		changed, failure = lockEntries(ctx, file, resolved, options.Update)
		if failure == nil && (options.Images || len(file.BOM.Spec.ImageDigests) > 0) {
			failure = e.lockImages(ctx, file, options)
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return changed, failure
}

func lockEntries(ctx context.Context, file *File, resolved *resolve.BOM, update bool) (changed []*resolve.Provider, err error) {
	own, pins := map[string]bom.Entry{}, map[string]bom.Entry{}
	for _, entry := range file.ownEntries() {
		switch {
		case !entry.Included:
			own[entry.Name] = entry
		case resolved.Get(entry.Name) == nil:
			file.Remove(entry.Name)
		default:
			pins[entry.Name] = entry
		}
	}
	entries, errs := syncx.Each(syncx.Network, resolved.Providers, func(provider *resolve.Provider) (bom.Entry, error) {
		if _, isOwn := own[provider.Name]; isOwn && update {
			provider = provider.Unpinned()
		}
		return provider.Locked(ctx)
	})
	for i, provider := range resolved.Providers {
		if provider.Unpinnable != "" {
			provider.Fetcher.Notify.Warnf("%s", provider.Unpinnable)
		}
		entry := entries[i]
		written, isOwn := own[provider.Name]
		pinned, hasPins := pins[provider.Name]
		switch {
		case errs[i] != nil, !hasPins && reflect.DeepEqual(entry, provider.Entry),
			hasPins && placeOf(pinned) == placeOf(relativeTo(file, entry, false)):
			continue
		case isOwn:
			file.Put(withPins(written, entry))
		default:
			file.PutPins(relativeTo(file, entry, false))
		}
		provider.Digest = entry.Digest
		changed = append(changed, provider)
	}
	return changed, errors.Join(errs...)
}

// placeOf returns what PutPins writes of an entry.
func placeOf(entry bom.Entry) [7]string {
	base := cmp.Or(entry.Base, &bom.Base{})
	return [7]string{entry.Version, entry.Source, entry.Digest, entry.Files, base.Source, base.Digest, base.Files}
}

// lockImages pins the container images that no include pins, and drops the pins of those that nothing names.
func (e Editor) lockImages(ctx context.Context, file *File, options LockOptions) error {
	e.Loader.Repin = resolve.KeepPins
	_, resolved, err := e.load(ctx, file)
	if err != nil {
		return err
	}
	images, err := options.ListImages(resolved)
	if err != nil {
		return err
	}
	own := file.BOM.Spec.ImageDigests
	images = slices.DeleteFunc(images, func(image string) bool {
		return strings.Contains(image, "@") || resolved.ImageDigests[image] != "" && own[image] == ""
	})
	found, errs := syncx.Each(syncx.Network, images, func(image string) (digest.Digest, error) {
		if own[image] != "" && !options.Update {
			return digest.Digest(own[image]), nil
		}
		return e.Loader.Fetcher.ImageDigest(ctx, image, resolved.Copies)
	})
	digests := map[string]string{}
	for i, image := range images {
		digests[image] = cmp.Or(found[i].String(), own[image])
	}
	file.SetImageDigests(digests)
	return errors.Join(errs...)
}

// withPins returns an entry as its author wrote it, with the pins of a resolved one.
func withPins(written, pinned bom.Entry) bom.Entry {
	written.Digest, written.Files = pinned.Digest, pinned.Files
	if source.IsRemote(written.Source) {
		written.Source = pinned.Source
	}
	hasLocalBase := written.Base != nil && written.Base.Source != "" && source.IsPath(written.Base.Source)
	if pinned.Base != nil && !hasLocalBase {
		base := *pinned.Base
		base.Verify = cmp.Or(written.Base, &bom.Base{}).Verify
		written.Base = &base
	}
	return written
}

// lockIncludes pins the includes in registries, and the built-in one.
func (e Editor) lockIncludes(ctx context.Context, file *File, update bool) (err error) {
	for i, include := range file.BOM.Spec.Include {
		tagged, pin := source.Unpin(include)
		request := fetch.Request{Source: tagged}
		switch {
		case pin != "" && !update:
			continue
		case tagged == source.BuiltinBOM:
			pin, err = resolve.HashOf(ctx, e.Loader.Fetcher, request)
		case source.Scheme(include) == source.OCI && !strings.Contains(tagged, "@"):
			var content *fetch.Content
			// The BOM was loaded through the same request, so this is the content whose signature was checked.
			if content, err = e.Loader.Fetcher.Open(ctx, request); err == nil {
				pin = content.Digest.String()
			}
		default:
			continue
		}
		if err != nil {
			return fmt.Errorf("include: %w", err)
		}
		file.SetInclude(i, tagged+"@"+pin)
	}
	return nil
}
