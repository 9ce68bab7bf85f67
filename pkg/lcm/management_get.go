package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// An InstalledProvider is a provider on a management cluster.
type InstalledProvider struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	Namespace string `json:"namespace,omitempty"`
	// Version is empty for a cert-manager that neither lcm nor clusterctl installed.
	Version string `json:"version"`
	// BOMVersion is empty for a provider that the BOM does not have.
	BOMVersion string `json:"bomVersion"`
	Healthy    bool   `json:"healthy"`
	// Message says why it is not healthy.
	Message string `json:"message,omitempty"`
}

// GetManagementCluster lists the installed providers. It opens no bundle.
func (c *Client) GetManagementCluster(ctx context.Context, target Target) ([]InstalledProvider, error) {
	return withBOM(ctx, c, noInputs, func(call *call, g *generate.Generator) ([]InstalledProvider, error) {
		cluster, err := target.readProviders(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		health, err := cluster.Health(ctx)
		providers := []InstalledProvider{}
		for _, p := range cluster.Providers {
			provider := InstalledProvider{
				Name: p.Name, Type: string(label.TypeOf(p.Name)), Namespace: p.Namespace, Version: p.Version,
				BOMVersion: g.BOM.VersionOf(p.Name),
			}
			switch pending, runs := health[p.Name]; {
			case !runs:
				provider.Message = "it has no Deployment"
			case pending != "":
				provider.Message = "waiting for " + pending
			default:
				provider.Healthy = true
			}
			providers = append(providers, provider)
		}
		return providers, err
	})
}
