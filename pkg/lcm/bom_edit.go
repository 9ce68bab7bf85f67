package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

// AddOptions name a provider to add to the BOM.
type AddOptions struct {
	// Source may also be NAME or NAME:VERSION from clusterctl's catalogue.
	BundleSource
	// Base, Components and PublicKey are the entry's fields of those names.
	Base, Components, PublicKey string
	// Verify names more signers, and may be nil.
	Verify *bom.Verify
}

// AddProvider writes a pinned entry to the BOM file in use, else to the user's BOM, which includes
// the built-in one. It replaces an entry of the same name, and keeps that entry's signers.
func (c *Client) AddProvider(ctx context.Context, options AddOptions) (Provider, error) {
	entry := bom.Entry{
		Name: options.Name, Version: options.Version, Source: options.Source, Components: options.Components, PublicKey: options.PublicKey,
		Verify: options.Verify,
	}
	if options.Base != "" {
		entry.Base = &bom.Base{Source: options.Base}
	}
	return run(c, noInputs, func(call *call) (Provider, error) {
		provider, err := call.editor().Add(ctx, entry)
		if err != nil {
			return Provider{}, err
		}
		return publicProvider(provider), nil
	})
}

// RemoveProvider takes a provider out of the BOM that AddProvider edits. For an included one it writes exclude.
func (c *Client) RemoveProvider(ctx context.Context, name string) (Provider, error) {
	return run(c, noInputs, func(call *call) (Provider, error) {
		provider, err := call.editor().Remove(ctx, name)
		if err != nil {
			return Provider{}, err
		}
		return publicProvider(provider), nil
	})
}

func (c *call) editor() edit.Editor {
	return edit.Editor{Loader: c.bomLoader(), Chosen: c.client.options.BOM, Own: c.client.userBOM()}
}

// UpdateProviders moves entries of the BOM that AddProvider edits, and pins them. Each selector is NAME, for the newest
// version that fits core, or NAME:VERSION; without any it moves all. It returns those that moved, also beside an error.
func (c *Client) UpdateProviders(ctx context.Context, selectors ...string) ([]Provider, error) {
	return run(c, noInputs, func(call *call) ([]Provider, error) {
		moved, err := call.editor().Update(ctx, selectors)
		return convertAll(moved, publicProvider), err
	})
}
