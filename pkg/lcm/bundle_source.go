package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A BundleSource names a bundle that no BOM has to list.
type BundleSource struct {
	// Source is a folder, oci://REF, a release's URL or builtin://NAME.
	Source string
	// Name and Version are needed where neither provider.yaml nor a NAME/VERSION folder states them.
	Name, Version string
}

func (from BundleSource) entry() bom.Entry {
	return bom.Entry{Source: from.Source, Name: from.Name, Version: from.Version}
}

func (from BundleSource) open(ctx context.Context, fetcher *fetch.Fetcher) (*resolve.Bundle, error) {
	bundle, err := resolve.OpenSource(ctx, fetcher, from.entry())
	if err != nil {
		return nil, err
	}
	return bundle, bundle.Identified()
}
