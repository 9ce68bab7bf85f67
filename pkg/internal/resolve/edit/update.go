package edit

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// Update moves the providers that selectors name as NAME or NAME:VERSION, or without selectors all, and pins them. Without a
// version each goes to its newest that fits core. One that fails does not stop the others.
func (e Editor) Update(ctx context.Context, selectors []string) (moved []*resolve.Provider, err error) {
	var failures []error
	err = e.edit(ctx, false, func(file *File, before *resolve.BOM) error {
		all := len(selectors) == 0
		if all {
			selectors = resolve.Names(before.Providers)
		}
		results, errs := syncx.Each(syncx.Network, selectors, func(selector string) (*resolve.Provider, error) {
			return update(ctx, before, selector)
		})
		for i, provider := range results {
			switch {
			case errs[i] != nil && (!all || !errors.Is(errs[i], resolve.ErrNoUpstream)):
				failures = append(failures, errs[i])
			case provider != nil:
				file.Put(asWritten(file, relativeTo(file, provider.Entry, e.Chosen == "")))
				provider.Origin = file.Path
				moved = append(moved, provider)
				e.warnOfImagePins(before)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	return moved, errors.Join(failures...)
}

// written returns the file's own entry of a name, unless that only pins an included one.
func (f *File) written(name string) (bom.Entry, bool) {
	for _, entry := range f.ownEntries() {
		if entry.Name == name && !entry.Included {
			return entry, true
		}
	}
	return bom.Entry{}, false
}

// withWrittenSigners keeps the signers as the file's own entry spells them.
func withWrittenSigners(file *File, entry bom.Entry) bom.Entry {
	if written, isOwn := file.written(entry.Name); isOwn {
		entry.PublicKey, entry.Verify = written.PublicKey, written.Verify
		if written.Base != nil && entry.Base != nil {
			entry.Base.Verify = written.Base.Verify
		}
	}
	return entry
}

// asWritten keeps the paths that the file's own entry has.
func asWritten(file *File, entry bom.Entry) bom.Entry {
	if written, isOwn := file.written(entry.Name); isOwn && source.IsPath(written.Source) {
		entry.Source = written.Source
	}
	return withWrittenSigners(file, entry)
}

// update returns a provider at its new version, or nil if it has that already.
func update(ctx context.Context, resolved *resolve.BOM, selector string) (*resolve.Provider, error) {
	name, tag, _ := strings.Cut(selector, ":")
	provider, err := resolved.Find("", name)
	if err != nil {
		return nil, err
	}
	tag, err = targetTag(ctx, resolved, provider, tag)
	if err != nil || tag == "" {
		return nil, err
	}
	if label.SameVersion(tag, provider.Version) {
		return nil, nil
	}
	moved, err := provider.At(ctx, tag)
	if err != nil {
		return nil, err
	}
	moved.Entry, err = moved.Pinned(ctx)
	if err != nil {
		return nil, err
	}
	return moved, nil
}

// targetTag returns the server's tag for a version. Without a version it is that of the newest that fits core, or "" if none is newer.
func targetTag(ctx context.Context, resolved *resolve.BOM, provider *resolve.Provider, version string) (string, error) {
	if version == "" {
		found, err := resolved.Updates(ctx, provider)
		return found.Newest, err
	}
	if _, err := label.ParseVersion(version); err != nil {
		return "", fmt.Errorf("%s: %w", provider.Name, err)
	}
	// The server's tag may differ by its v. A prerelease is not listed, and a server may list nothing.
	listed, _ := provider.Versions(ctx)
	for _, tag := range listed {
		if label.SameVersion(tag.Original(), version) {
			return tag.Original(), nil
		}
	}
	return version, nil
}
