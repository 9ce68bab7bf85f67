package lcm

import (
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
)

// CreateOptions describe a new cluster. Its default namespace is the context's.
type CreateOptions struct {
	Target
	ClusterOptions
	// Overwrite allows changes to existing objects that other clusters use.
	Overwrite bool
	// WaitFor is the state to wait for, if any, within Timeout, whose default is 30 minutes.
	WaitFor ClusterState
	Timeout time.Duration
}

// CreateCluster validates a cluster, has the server try every object, and applies them. It refuses a
// provider that is not installed, and a cluster that exists.
func (c *Client) CreateCluster(ctx context.Context, options CreateOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*apply.Change, error) {
		if err := options.WaitFor.check(); err != nil {
			return nil, err
		}
		client, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		rendered, err := renderer(ctx, g, client, options.Validation).Generate(inputsIn(call.inputs, client.Namespace))
		if err != nil {
			return nil, err
		}
		change, err := apply.Create(ctx, client, rendered, options.Overwrite)
		if err != nil {
			return nil, err
		}
		change.Warn()
		return change, change.Run(ctx, string(options.WaitFor), deadline(options.Timeout))
	})
	return err
}
