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
	// These three are merged from the BOM and its includes.
	Values             bom.Values              `json:"values,omitempty"`
	Images             []string                `json:"images,omitempty"`
	KubernetesReleases []bom.KubernetesRelease `json:"kubernetesReleases,omitempty"`
}

// A ResolvedEntry is an entry with its paths resolved, and the BOM that it came from.
type ResolvedEntry struct {
	bom.Entry
	Origin string `json:"origin"`
}

// ShowBOM resolves the BOM. It opens no bundle.
func (c *Client) ShowBOM(ctx context.Context) (*ResolvedBOM, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) (*ResolvedBOM, error) {
		resolved := &ResolvedBOM{
			Name: g.BOM.Name, Source: g.BOM.Source, Providers: []ResolvedEntry{},
			Values: g.BOM.Values, Images: g.BOM.Images, KubernetesReleases: g.BOM.Releases,
		}
		for _, provider := range g.BOM.Providers {
			resolved.Providers = append(resolved.Providers, ResolvedEntry{Entry: provider.Entry, Origin: provider.Origin})
		}
		return resolved, nil
	})
}
