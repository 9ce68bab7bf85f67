package lcm

import (
	"context"
	"errors"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A ProviderUpdate says which newer versions a provider has. Each is "" where there is none.
type ProviderUpdate struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Patch is the newest of its minor version, Newest the newest whose contract fits core, and Latest the newest of all.
	Patch  string `json:"patch"`
	Newest string `json:"newest"`
	Latest string `json:"latest"`
	// Unknown says that its server could not tell.
	Unknown bool `json:"unknown,omitempty"`
}

// ListUpdates asks for newer versions of each provider that comes from a registry or a release. A server that is
// unavailable does not hide the others: the error comes beside the list.
func (c *Client) ListUpdates(ctx context.Context) ([]ProviderUpdate, error) {
	return withBOM(ctx, c, noInputs, func(_ *call, g *generate.Generator) ([]ProviderUpdate, error) {
		found, errs := syncx.Each(syncx.Network, g.BOM.Providers, func(provider *resolve.Provider) (resolve.Update, error) {
			return g.BOM.Updates(ctx, provider)
		})
		updates := []ProviderUpdate{}
		var copied []string
		for i, provider := range g.BOM.Providers {
			if errors.Is(errs[i], resolve.ErrNoUpstream) {
				errs[i] = nil
				continue
			}
			if errors.Is(errs[i], resolve.ErrInCopy) {
				errs[i], copied = nil, append(copied, provider.Name)
			}
			updates = append(updates, ProviderUpdate{
				Name: provider.Name, Version: provider.Version, Patch: found[i].Patch, Newest: found[i].Newest, Latest: found[i].Latest,
				Unknown: errs[i] != nil || slices.Contains(copied, provider.Name),
			})
		}
		if len(copied) > 0 {
			g.Notify.Warnf("%s: %v", message.List(copied), resolve.ErrInCopy)
		}
		return updates, errors.Join(errs...)
	})
}
