package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/tkg"
)

// ImportBOM splits the providers of a TKG BOM into a shared bundle, a bundle for each provider and a
// BOM, in a new or empty folder. That BOM generates what the TKG BOM does.
func (c *Client) ImportBOM(ctx context.Context, tkgBOM, dir string) error {
	return perform(c, noInputs, func(call *call) error {
		doc, err := call.bomLoader().Read(ctx, tkgBOM, c.signersOf(tkgBOM))
		if err != nil {
			return err
		}
		files, err := tkg.Import(ctx, call.fetcher, call.setting, doc)
		if err != nil {
			return err
		}
		return files.WriteTo(ctx, dir)
	})
}
