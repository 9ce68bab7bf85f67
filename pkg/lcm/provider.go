package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

// A Provider is an entry of the resolved BOM.
type Provider struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Version string `json:"version"`
	Source  string `json:"source"`
	// Digest is the BOM's pin in a listing, and the content's digest after a fetch.
	Digest string `json:"digest,omitempty"`
	// Origin is the BOM that lists the provider.
	Origin string `json:"origin"`
}

func publicProvider(p *resolve.Provider) Provider {
	return Provider{Name: p.Name, Type: string(p.Type()), Version: p.Version, Source: p.Source, Digest: p.Digest, Origin: p.Origin}
}

// ListProviders returns the BOM's providers. It opens no bundle.
func (c *Client) ListProviders(ctx context.Context) ([]Provider, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]Provider, error) {
		return convertAll(g.BOM.Providers, publicProvider), nil
	})
}
