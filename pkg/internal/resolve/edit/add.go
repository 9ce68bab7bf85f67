package edit

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// Add writes a pinned entry, in the place of one of the same name, whose signers it keeps. The
// entry's source may also be NAME or NAME:VERSION from clusterctl's catalogue.
func (e Editor) Add(ctx context.Context, given bom.Entry) (added *resolve.Provider, err error) {
	// A pin must be what the server says now, and never a stale answer from the cache.
	fetcher := e.Loader.Fetcher.Strict()
	err = e.edit(ctx, true, func(file *File, before *resolve.BOM) error {
		entry, err := resolve.Identify(ctx, fetcher, given)
		if err != nil {
			return err
		}
		if old := before.Get(entry.Name); old != nil {
			entry.Values, entry.PlanValues = old.Values, old.PlanValues
			if entry.PublicKey == "" && entry.Verify == nil {
				entry.PublicKey, entry.Verify = old.PublicKey, old.Verify
			}
			if old.Base != nil && old.Base.Verify != nil {
				entry.Base = &bom.Base{Source: cmp.Or(entry.Base, &bom.Base{}).Source, Verify: old.Base.Verify}
			}
		}
		added, err = resolve.NewProvider(fetcher, entry, ".")
		if err != nil {
			return err
		}
		added.Entry, err = added.Pinned(ctx)
		if err != nil {
			return err
		}
		if old := before.Get(entry.Name); old != nil {
			e.noteReplaced(old.Entry, added.Entry)
		}
		e.warnOfImagePins(before)
		written := relativeTo(file, added.Entry, e.Chosen == "")
		if given.PublicKey == "" && given.Verify == nil {
			written = withWrittenSigners(file, written)
		}
		file.Put(written)
		file.Unexclude(entry.Name)
		added.Origin = file.Path
		return nil
	})
	return added, err
}

// noteReplaced says what an entry loses, beside its source and version.
func (e Editor) noteReplaced(old, now bom.Entry) {
	var lost []string
	baseOf := func(entry bom.Entry) string { return cmp.Or(entry.Base, &bom.Base{}).Source }
	for _, part := range []struct {
		name   string
		isLost bool
	}{
		{"base", baseOf(old) != "" && baseOf(old) != baseOf(now)},
		{"components", old.Components != "" && old.Components != now.Components},
		{"pin", old.Digest != "" && old.Version == now.Version && old.Digest != now.Digest},
		{"signers", (old.PublicKey != "" || old.Verify != nil) &&
			fetch.SignersOf(old.PublicKey, old.Verify) != fetch.SignersOf(now.PublicKey, now.Verify)},
	} {
		if part.isLost {
			lost = append(lost, part.name)
		}
	}
	if len(lost) > 0 {
		e.Loader.Fetcher.Notify.Warnf("this replaces the %s that %s %s had", message.List(lost), old.Name, old.Version)
	}
}

// Remove takes a provider out of the file. For an included one it writes exclude.
func (e Editor) Remove(ctx context.Context, name string) (removed *resolve.Provider, err error) {
	err = e.edit(ctx, false, func(file *File, before *resolve.BOM) error {
		removed, err = before.Find("", name)
		if err != nil {
			return err
		}
		file.Remove(removed.Name)
		if before.Included[removed.Name] {
			file.Exclude(removed.Name)
		}
		removed.Origin = file.Path
		return nil
	})
	return removed, err
}

// relativeTo rewrites an entry's paths as the file must state them. The user's BOM is used from
// anywhere, so it gets absolute ones.
func relativeTo(file *File, entry bom.Entry, absolute bool) bom.Entry {
	rewrite := func(path string) string {
		if path == "" || !source.IsPath(path) || filepath.IsAbs(path) {
			return path
		}
		if absolute {
			path, _ = filepath.Abs(path)
			return path
		}
		return source.Relative(filepath.Dir(file.Path), path)
	}
	entry, _ = resolve.MapKeys(entry, func(path string) (string, error) { return rewrite(path), nil })
	entry.Source = rewrite(entry.Source)
	if entry.Base != nil {
		entry.Base.Source = rewrite(entry.Base.Source)
	}
	return entry
}
