package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/addon"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// An Addon is a ClusterResourceSet or a HelmChartProxy that selects a cluster.
type Addon struct {
	// Name is the bundle's without its prefix, or else the object's without the cluster's.
	Name string `json:"name"`
	// Version is the bundle's or the chart's, if there is one.
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind"`
	Object  string `json:"object"`
	// State is applied, pending or failed. A controller goes on trying one that has failed.
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
}

// ListAddons returns a cluster's add-ons with their states.
func (c *Client) ListAddons(ctx context.Context, ref ClusterRef) (addons []Addon, err error) {
	err = withCluster(ctx, c, ref, func(call *call, cluster *workload.Cluster) error {
		statuses, err := cluster.Addons(ctx)
		addons = publicAddons(statuses, call.notify)
		return err
	})
	return addons, err
}

func publicAddons(statuses []addon.Status, notify *message.Notifier) []Addon {
	return convertAll(statuses, func(status addon.Status) Addon {
		return Addon{
			Name: status.Name, Version: status.Version, Kind: status.Object.GetKind(), Object: status.Object.GetName(),
			State: string(status.State), Reason: notify.Redact(status.Reason),
		}
	})
}
