package lcm

import (
	"cmp"
	"context"
	"errors"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// PullProviders fills the cache with the named providers and their bases, or with all of the BOM's.
// One that fails does not stop the others; the result lists those that were pulled.
func (c *Client) PullProviders(ctx context.Context, names ...string) ([]Provider, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]Provider, error) {
		strict := g.BOM.Fetcher.Strict()
		providers := g.BOM.Providers
		if len(names) > 0 {
			var err error
			providers, err = syncx.Map(1, names, func(name string) (*resolve.Provider, error) { return g.BOM.Find("", name) })
			if err != nil {
				return nil, err
			}
		}
		results, errs := syncx.Each(syncx.Network, providers, func(provider *resolve.Provider) (Provider, error) {
			bundle, err := provider.Through(strict).Open(ctx)
			if err != nil {
				return Provider{}, err
			}
			pulled := publicProvider(provider)
			pulled.Digest = cmp.Or(bundle.Pin().String(), pulled.Digest)
			_, err = bundle.Files(ctx, resolve.Remote)
			return pulled, err
		})
		pulled := []Provider{}
		for i, result := range results {
			if errs[i] == nil {
				pulled = append(pulled, result)
			}
		}
		return pulled, errors.Join(errs...)
	})
}
