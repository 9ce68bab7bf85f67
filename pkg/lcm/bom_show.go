package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// A ResolvedBOM is a BOM with its includes and excludes applied.
type ResolvedBOM struct {
	Name      string          `json:"name"`
	Source    string          `json:"source"`
	Providers []ResolvedEntry `json:"providers"`
}

// A ResolvedEntry is an entry with its paths resolved, and the BOM that it came from.
type ResolvedEntry struct {
	bom.Entry
	Origin string `json:"origin"`
}

// ShowBOM resolves the BOM. It opens no bundle.
func (c *Client) ShowBOM(ctx context.Context) (*ResolvedBOM, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) (*ResolvedBOM, error) {
		resolved := &ResolvedBOM{Name: g.BOM.Name, Source: g.BOM.Source, Providers: []ResolvedEntry{}}
		for _, provider := range g.BOM.Providers {
			resolved.Providers = append(resolved.Providers, ResolvedEntry{Entry: provider.Entry, Origin: provider.Origin})
		}
		return resolved, nil
	})
}
