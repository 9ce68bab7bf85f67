package lcm

import (
	"cmp"
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/bootstrap"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// DestroyManagementOptions name a cluster that manages itself.
type DestroyManagementOptions struct {
	// Target reaches the cluster. Its default context is NAME-admin@NAME, or else the current one.
	Target
	Name string
	// ProviderInputs' Confirm is also asked before the cluster is destroyed.
	ProviderInputs
	Bootstrap Bootstrap
	// Timeout bounds each wait, and defaults to 30 minutes.
	Timeout time.Duration
}

// DestroyManagementCluster moves a cluster to a temporary one, and deletes it there. It refuses a cluster that manages others,
// or is protected. A repeated call finishes an interrupted one. It also removes what a failed CreateManagementCluster has made.
func (c *Client) DestroyManagementCluster(ctx context.Context, options DestroyManagementOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (struct{}, error) {
		temporary, err := options.Bootstrap.temporary(ctx, call, g)
		if err != nil {
			return struct{}{}, err
		}
		timeout := cmp.Or(options.Timeout, clusterTimeout)
		return struct{}{}, bootstrap.Destruction{
			Temporary: temporary, Name: options.Name, Kubeconfig: options.Kubeconfig, Confirm: asking(options.Confirm), Timeout: timeout,
			IsElsewhere: options.RESTConfig != nil || options.Context != "" && options.Context != bootstrap.ContextName(options.Name),
			Connect:     func(ctx context.Context) (*kube.Client, error) { return options.connect(ctx, call.notify) },
			Node: func(ctx context.Context, revision *state.Revision) (bootstrap.Node, error) {
				var stored values.Layer
				if revision != nil {
					stored = revision.Layer()
				}
				return call.kindNode(ctx, g, options.Name, call.inputs.Flags.Over(call.inputs.Files.Over(stored)))
			},
			Prepare: func(ctx context.Context, from, to *kube.Client) error {
				return options.copyProviders(ctx, call, g, from, to, false, timeout)
			},
		}.Run(ctx)
	})
	return err
}
