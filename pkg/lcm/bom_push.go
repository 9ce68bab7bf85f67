package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/oci"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve/edit"
)

// PushBOM publishes the BOM's file, with its public keys inline and with the built-in bundles that it names, and returns
// oci://REF@DIGEST. It refuses a BOM that fails its check or whose values hold a secret, and to move the tag of a version.
func (c *Client) PushBOM(ctx context.Context, reference string) (string, error) {
	return c.PushBOMWith(ctx, reference, PushOptions{})
}

// PushBOMWith is PushBOM with options.
func (c *Client) PushBOMWith(ctx context.Context, reference string, options PushOptions) (string, error) {
	return withBOM(ctx, c, noInputs, func(call *call, g *generate.Generator) (string, error) {
		if _, err := fetch.Destination(reference, ""); err != nil {
			return "", err
		}
		text, err := edit.ForRegistry(g.BOM)
		if err != nil {
			return "", err
		}
		files, err := g.BOM.WithBuiltins(ctx, text)
		if err != nil {
			return "", err
		}
		packed, err := oci.Pack(oci.BOMType, files, nil)
		if err != nil {
			return "", err
		}
		report, err := conformance.CheckBOM(ctx, g, conformance.ForPush)
		if err := call.admit(g.BOM.Source, report, err, options); err != nil {
			return "", err
		}
		return g.BOM.Fetcher.Push(ctx, packed, reference, "", options.Force)
	})
}
