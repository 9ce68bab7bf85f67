package lcm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/source"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

const (
	emptyBOM = "apiVersion: lcm/v1\nkind: BOM\nmetadata:\n  name: %q\nspec:\n"
	usersBOM = "apiVersion: lcm/v1\nkind: BOM\nmetadata:\n  name: user\nspec:\n  include:\n    - builtin\n"
)

// edit changes the BOM file in use, else the user's. The file is written only if the result loads.
func (op *operation) edit(ctx context.Context, mayCreate bool, change func(file *edit.File, before *resolve.BOM) error) error {
	path, initial := op.options.BOM, ""
	switch info, err := os.Stat(path); {
	case path == "" && op.options.ConfigDir == "":
		return errors.New("there is no folder for your BOM; set HOME or LCM_CONFIG_DIR, or pass --bom FILE")
	case path == "":
		path, initial = op.userBOM(), usersBOM
	case path == source.BuiltinBOM || !source.IsPath(path) || source.IsArchive(path):
		return fmt.Errorf("the BOM %s cannot be edited; include it in a file of your own, and pass that as --bom", path)
	case err == nil && info.IsDir():
		path = filepath.Join(path, resolve.BOMFile)
	case mayCreate && err != nil:
		op.notify.Stepf("Starting the new BOM %s, which includes no other.", path)
		initial = fmt.Sprintf(emptyBOM, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}
	file, err := edit.Open(path, initial)
	if err != nil {
		return err
	}
	load := func() ([]byte, *resolve.BOM, error) {
		data, err := file.Bytes()
		if err != nil {
			return nil, nil, err
		}
		loaded, err := resolve.LoadEdited(ctx, op.fetcher, path, data)
		return data, loaded, err
	}
	unchanged, before, err := load()
	if err != nil {
		return err
	}
	// A pin must be what the server says now, and never a stale answer from the cache.
	op.fetcher.MustCache = true
	if err := change(file, before); err != nil {
		return err
	}
	data, _, err := load()
	if err != nil || slices.Equal(data, unchanged) {
		return err
	}
	return file.Save(data)
}

// AddOptions name a provider to add to the BOM.
type AddOptions struct {
	// Source may also be NAME or NAME:VERSION from clusterctl's catalogue.
	BundleSource
	// Base, Components and PublicKey are the entry's fields of those names.
	Base, Components, PublicKey string
}

// AddProvider writes a pinned entry to the BOM file in use, else to the user's BOM, which includes
// the built-in one. It replaces an entry of the same name, and keeps that entry's public key.
func (c *Client) AddProvider(ctx context.Context, options AddOptions) (added Provider, err error) {
	return run(c, func(op *operation) (Provider, error) {
		err := op.edit(ctx, true, func(file *edit.File, before *resolve.BOM) error {
			entry, err := op.identify(ctx, options)
			if err != nil {
				return err
			}
			if old := before.Get(entry.Name); old != nil {
				entry.PublicKey = cmp.Or(entry.PublicKey, old.PublicKey)
			}
			provider, err := resolve.NewProvider(op.fetcher, entry, ".")
			if err != nil {
				return err
			}
			if provider.Entry, err = provider.Pinned(ctx); err != nil {
				return err
			}
			file.Put(relativeTo(file, provider.Entry, op.options.BOM == ""))
			file.Admit(entry.Name)
			provider.Origin = file.Path
			added = publicProvider(provider)
			return nil
		})
		return added, err
	})
}

// identify returns an unpinned entry for a source or a name in the catalogue.
func (op *operation) identify(ctx context.Context, options AddOptions) (bom.Entry, error) {
	entry := bom.Entry{Name: options.Name, Version: options.Version, Source: options.Source, Components: options.Components, PublicKey: options.PublicKey}
	if options.Base != "" {
		entry.Base = &bom.Base{Source: options.Base}
	}
	if _, err := os.Stat(entry.Source); err != nil && source.IsPath(entry.Source) && !strings.ContainsAny(entry.Source, `/\`) {
		name, version, _ := strings.Cut(entry.Source, ":")
		name, project, err := resolve.FindUpstream(ctx, name)
		if err != nil {
			return entry, err
		}
		if version = cmp.Or(version, entry.Version); version == "" {
			if version, err = op.fetcher.LatestRelease(ctx, project.Page("latest")); err != nil {
				return entry, fmt.Errorf("%s: %w", name, err)
			}
		}
		version = "v" + strings.TrimPrefix(version, "v")
		entry.Name, entry.Version, entry.Source = cmp.Or(entry.Name, name), version, project.Page(version)
	}
	if tagged, pin := source.Unpin(entry.Source); pin != "" {
		entry.Source, entry.Digest = tagged, pin
	}
	bundle, err := resolve.OpenSource(ctx, op.fetcher, entry)
	if err != nil {
		return entry, err
	}
	return bundle.Entry, bundle.Identified()
}

// relativeTo rewrites an entry's paths as the file must state them. The user's BOM is used from
// anywhere, so it gets absolute ones.
func relativeTo(file *edit.File, entry bom.Entry, absolute bool) bom.Entry {
	rewrite := func(path string) string {
		if path == "" || !source.IsPath(path) || source.IsPEM(path) || filepath.IsAbs(path) {
			return path
		}
		dir, _ := filepath.Abs(filepath.Dir(file.Path))
		path, _ = filepath.Abs(path)
		relative, err := filepath.Rel(dir, path)
		if err != nil || absolute {
			return path
		}
		if relative = filepath.ToSlash(relative); !strings.HasPrefix(relative, ".") {
			relative = "./" + relative
		}
		return relative
	}
	entry.Source, entry.PublicKey = rewrite(entry.Source), rewrite(entry.PublicKey)
	if entry.Base != nil {
		entry.Base = &bom.Base{Source: rewrite(entry.Base.Source), Digest: entry.Base.Digest}
	}
	return entry
}

// RemoveProvider takes a provider out of the BOM that AddProvider edits. For an included one it writes exclude.
func (c *Client) RemoveProvider(ctx context.Context, name string) (removed Provider, err error) {
	return run(c, func(op *operation) (Provider, error) {
		err := op.edit(ctx, false, func(file *edit.File, before *resolve.BOM) error {
			provider, err := before.Find("", name)
			if err != nil {
				return err
			}
			if file.Remove(provider.Name); before.Included[provider.Name] {
				file.Exclude(provider.Name)
			}
			removed = publicProvider(provider)
			removed.Origin = file.Path
			return nil
		})
		return removed, err
	})
}
