package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// DocsOptions name a bundle to describe.
type DocsOptions struct {
	BundleSource
	// Plan limits the result to one plan.
	Plan string
	// JSONSchema gives a schema for files of values, in the place of a page in Markdown.
	JSONSchema bool
}

// BundleDocs describes a bundle's plans and variables.
func (c *Client) BundleDocs(ctx context.Context, options DocsOptions) ([]byte, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]byte, error) {
		bundle, err := options.find(ctx, g.BOM)
		if err != nil {
			return nil, err
		}
		described, err := g.Manual(ctx, bundle)
		if err == nil && options.Plan != "" {
			described, err = described.Only(options.Plan)
		}
		switch {
		case err != nil:
			return nil, err
		case options.JSONSchema:
			return described.JSONSchema()
		}
		return described.Markdown(), nil
	})
}
