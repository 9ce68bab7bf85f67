package lcm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/generate/review"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// DiffBundles says what changes from one version of a bundle to another, with the riskiest change first. One that does not state
// its name or its version takes the other's.
func (c *Client) DiffBundles(ctx context.Context, from, to BundleSource) ([]Change, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]Change, error) {
		sides, err := syncx.Map(2, []BundleSource{from, to}, func(side BundleSource) (*resolve.Bundle, error) {
			if listed := side.listedIn(g.BOM); listed != nil {
				return listed.Through(g.BOM.Fetcher).Open(ctx)
			}
			return resolve.OpenSource(ctx, g.BOM.Fetcher, side.entry())
		})
		if err != nil {
			return nil, err
		}
		var generators []*generate.Generator
		for i, side := range sides {
			side.Name, side.Version = cmp.Or(side.Name, sides[1-i].Name), cmp.Or(side.Version, sides[1-i].Version, "v0.0.0")
			if err := side.Identified(); err != nil {
				return nil, err
			}
			// What a BOM adds to a bundle is no change of the bundle.
			side.Entry = bom.Entry{Name: side.Name, Version: side.Version, Source: side.Source, Components: side.Components}
			generators = append(generators, g.WithBOM(g.BOM.Without(label.Overlay).With(side.Provider)))
		}
		if sides[0].Name != sides[1].Name {
			return nil, fmt.Errorf("%s and %s are two providers, and not two versions of one", sides[0].Name, sides[1].Name)
		}
		changes, err := review.Provider(ctx, generators[0], generators[1], sides[0].Name)
		return publicChanges(slices.DeleteFunc(changes, func(change review.Change) bool {
			return slices.Contains([]string{"source", "pin"}, change.Subject)
		}), err)
	})
}
