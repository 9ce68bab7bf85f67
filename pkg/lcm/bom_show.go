package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A ResolvedBOM is a BOM with its includes and excludes applied.
type ResolvedBOM struct {
	Name      string          `json:"name"`
	Source    string          `json:"source"`
	Providers []ResolvedEntry `json:"providers"`
	// These are merged from the BOM and its includes.
	Values             bom.Values              `json:"values,omitempty"`
	Images             []string                `json:"images,omitempty"`
	ImageDigests       map[string]string       `json:"imageDigests,omitempty"`
	KubernetesReleases []bom.KubernetesRelease `json:"kubernetesReleases,omitempty"`
}

// A ResolvedEntry is an entry with its paths resolved, and the BOM that it came from.
type ResolvedEntry struct {
	bom.Entry
	Origin string `json:"origin"`
}

// ShowBOM resolves the BOM. It opens no bundle. A value that holds a secret is given as "(hidden)".
func (c *Client) ShowBOM(ctx context.Context) (*ResolvedBOM, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) (*ResolvedBOM, error) {
		resolved := &ResolvedBOM{
			Name: g.BOM.Name, Source: g.BOM.Source, Providers: []ResolvedEntry{},
			Values: resolve.Masked(g.BOM.Values), Images: g.BOM.Images, ImageDigests: g.BOM.ImageDigests,
		}
		for _, provider := range g.BOM.Providers {
			entry := ResolvedEntry{Entry: provider.Entry, Origin: provider.Origin}
			entry.Values, entry.PlanValues = resolve.Masked(entry.Values), bom.NewPlanValues(masked(entry.PlanValues.ByPattern()))
			resolved.Providers = append(resolved.Providers, entry)
		}
		for _, release := range g.BOM.Releases {
			release.Values = masked(release.Values)
			resolved.KubernetesReleases = append(resolved.KubernetesReleases, release)
		}
		return resolved, nil
	})
}

func masked(byName map[string]bom.Values) map[string]bom.Values {
	hidden := map[string]bom.Values{}
	for name, given := range byName {
		hidden[name] = resolve.Masked(given)
	}
	return hidden
}
