package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// ImportBOM splits the providers of a TKG BOM into a shared bundle, a bundle for each provider and a
// BOM, in a new or empty folder. That BOM generates what the TKG BOM does.
func (c *Client) ImportBOM(ctx context.Context, tkgBOM, dir string) error {
	_, err := run(c, func(op *operation) (struct{}, error) {
		files, err := resolve.SplitTKG(ctx, op.fetcher, tkgBOM, c.options.BOMKey)
		if err == nil {
			err = files.WriteTo(dir)
		}
		return struct{}{}, err
	})
	return err
}
