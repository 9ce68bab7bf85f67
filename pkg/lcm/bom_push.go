package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

// PushBOM publishes the BOM's file, with its public keys inline, and returns oci://REF@DIGEST.
// It refuses a BOM whose values hold a secret.
func (c *Client) PushBOM(ctx context.Context, reference string) (string, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) (string, error) {
		data, err := edit.ForRegistry(g.BOM)
		if err != nil {
			return "", err
		}
		packed, err := oci.Pack(oci.BOMType, fileset.Set{resolve.BOMFile: fileset.Bytes(data)}, nil)
		if err != nil {
			return "", err
		}
		return g.BOM.Fetcher.Push(ctx, packed, reference, "")
	})
}
