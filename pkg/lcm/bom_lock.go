package lcm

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
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// LockOptions say which pins LockBOM writes.
type LockOptions struct {
	// Update moves the file's existing pins to what their tags now name.
	Update bool
}

// LockBOM pins every image, release, base and include of the BOM that AddProvider edits. An included
// entry that lacks a pin is copied into the file with one. It returns the entries that it changed.
func (c *Client) LockBOM(ctx context.Context, options LockOptions) ([]Provider, error) {
	return run(c, func(op *operation) ([]Provider, error) {
		changed := []Provider{}
		err := op.edit(ctx, false, func(file *edit.File, _ *resolve.BOM) error {
			resolved, err := op.lockIncludes(ctx, file, options.Update)
			if err != nil {
				return err
			}
			own := map[string]bom.Entry{}
			for _, entry := range file.BOM.Spec.Providers {
				own[entry.Name] = entry
			}
			entries, errs := syncx.Each(syncx.Network, resolved.Providers, func(provider *resolve.Provider) (bom.Entry, error) {
				if _, isOwn := own[provider.Name]; isOwn && options.Update {
					provider = provider.Unpinned()
				}
				return provider.Pinned(ctx)
			})
			for i, provider := range resolved.Providers {
				if source.Scheme(provider.Source) == tkg.Scheme {
					op.notify.Warnf("the providers of a TKG BOM cannot be pinned; convert it with `lcm bom import`, and push the bundles")
				}
				entry := entries[i]
				if errs[i] != nil || reflect.DeepEqual(entry, provider.Entry) {
					continue
				}
				provider.Digest = entry.Digest
				changed = append(changed, publicProvider(provider))
				if written, isOwn := own[entry.Name]; isOwn {
					file.Put(withPins(written, entry))
				} else {
					file.Put(relativeTo(file, entry, false))
				}
			}
			return errors.Join(errs...)
		})
		return changed, err
	})
}

// withPins returns an entry as its author wrote it, with the pins of a resolved one.
func withPins(written, pinned bom.Entry) bom.Entry {
	if written.Digest = pinned.Digest; source.IsRemote(written.Source) {
		written.Source = pinned.Source
	}
	if pinned.Base != nil && (written.Base == nil || !source.IsPath(written.Base.Source) || written.Base.Source == "") {
		written.Base = pinned.Base
	}
	return written
}

// lockIncludes pins the includes in registries, and returns the BOM that results.
func (op *operation) lockIncludes(ctx context.Context, file *edit.File, update bool) (*resolve.BOM, error) {
	for i, include := range file.BOM.Spec.Include {
		tagged, pin := source.Unpin(include)
		if source.Scheme(include) != source.OCI || strings.Contains(tagged, "@") || pin != "" && !update {
			continue
		}
		content, err := op.fetcher.Open(ctx, fetch.Request{Source: tagged})
		if err != nil {
			return nil, fmt.Errorf("include: %w", err)
		}
		file.SetInclude(i, tagged+"@"+content.Digest.String())
	}
	data, err := file.Bytes()
	if err != nil {
		return nil, err
	}
	return resolve.LoadEdited(ctx, op.fetcher, file.Path, data)
}
