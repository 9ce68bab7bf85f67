package lcm

import (
	"context"
	"os"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A BundleSource names a bundle that no BOM has to list.
type BundleSource struct {
	// Source is a folder, oci://REF, a release's URL or builtin://NAME. A call that only reads a bundle also takes the
	// name of one of the BOM's providers.
	Source string
	// Name and Version are needed where neither provider.yaml nor a NAME/VERSION folder states them.
	Name, Version string
}

func (from BundleSource) entry() bom.Entry {
	return bom.Entry{Source: from.Source, Name: from.Name, Version: from.Version}
}

// find is open, but also takes the name of one of a BOM's providers where no folder has that name.
func (from BundleSource) find(ctx context.Context, loaded *resolve.BOM) (*resolve.Bundle, error) {
	if provider := from.listedIn(loaded); provider != nil {
		return provider.Open(ctx)
	}
	return from.open(ctx, loaded.Fetcher)
}

func (from BundleSource) listedIn(loaded *resolve.BOM) *resolve.Provider {
	if _, err := os.Stat(from.Source); err == nil || isSource(from.Source) {
		return nil
	}
	provider, _ := loaded.Find("", from.Source) // opening it as a folder says that it is missing
	return provider
}

func (from BundleSource) open(ctx context.Context, fetcher *fetch.Fetcher) (*resolve.Bundle, error) {
	bundle, err := resolve.OpenSource(ctx, fetcher, from.entry())
	if err != nil {
		return nil, err
	}
	return bundle, bundle.Identified()
}
