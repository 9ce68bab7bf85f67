package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A Change is one difference between two BOMs.
type Change struct {
	Provider string `json:"provider"`
	// Subject is provider, version, source, content, contract, plan, variable, image, crd or crd-version.
	Subject string `json:"subject"`
	// Change is added, dropped or changed.
	Change string `json:"change"`
	Name   string `json:"name,omitempty"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

// DiffBOMs says what changes from one BOM to another. It does not fetch a provider whose entry is the
// same in both, unless that names a folder. With a BOMKey, one of the two may be an unsigned file.
func (c *Client) DiffBOMs(ctx context.Context, from, to string) ([]Change, error) {
	return run(c, noInputs, func(call *call) ([]Change, error) {
		boms, err := syncx.Map(2, []string{from, to}, func(bom string) (*resolve.BOM, error) {
			if !resolve.CanBeSigned(bom) && (resolve.CanBeSigned(from) || resolve.CanBeSigned(to)) {
				return call.bomLoader().Load(ctx, bom, "")
			}
			return call.bomLoader().Load(ctx, bom, c.options.BOMKey)
		})
		if err != nil {
			return nil, err
		}
		changes, err := call.generator(boms[0]).Diff(ctx, call.generator(boms[1]))
		return convertAll(changes, func(change generate.Change) Change { return Change(change) }), err
	})
}
