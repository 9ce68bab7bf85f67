package lcm

import (
	"context"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// A KubernetesRelease is a version of Kubernetes that the BOM offers, or a TKr of a TKG BOM.
type KubernetesRelease struct {
	Version string `json:"version"`
	Default bool   `json:"default"`
	// AppliesTo names the control plane providers that it is for. kubeadm's stands for the managed ones too.
	AppliesTo []string `json:"appliesTo"`
	// Providers names those that it has values for.
	Providers []string `json:"providers"`
}

// ListKubernetesReleases returns the BOM's releases, from the oldest.
func (c *Client) ListKubernetesReleases(ctx context.Context) ([]KubernetesRelease, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]KubernetesRelease, error) {
		releases := g.BOM.Releases
		if g.BOM.Foreign != nil {
			releases = append(g.BOM.Foreign(), releases...)
		}
		return convertAll(releases, func(release bom.KubernetesRelease) KubernetesRelease {
			providers := append([]string{}, slices.Sorted(maps.Keys(release.Values))...) // [] in JSON, never null
			return KubernetesRelease{
				Version: release.Version, Default: release.Default, AppliesTo: g.BOM.ControlPlanesOf(release), Providers: providers,
			}
		}), nil
	})
}
