package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/conformance"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// CheckBOM fetches every provider, and checks that they work together: each entry resolves, its
// contract fits core's, its requirements hold, and no CRD has two owners.
func (c *Client) CheckBOM(ctx context.Context) (*Report, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) (*Report, error) {
		return publicReport(conformance.CheckBOM(ctx, g, conformance.FetchAll))
	})
}
