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
	// Confirm is asked if no namespace is given, and another one has a cluster of this name.
	Confirm Confirm
	// WaitFor is the state to wait for, if any, within Timeout, whose default is 30 minutes.
	WaitFor ClusterState
	Timeout time.Duration
}

// CreateCluster validates a cluster, has the server try every object, and applies them. It refuses a
// provider that is not installed, and a cluster that exists.
func (c *Client) CreateCluster(ctx context.Context, options CreateOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		if err := options.WaitFor.check(); err != nil {
			return nil, err
		}
		client, err := options.connectFor(ctx, call.notify, options.Timeout)
		if err != nil {
			return nil, err
		}
		allowed := ChangeOptions{Overwrite: options.Overwrite}
		o := allowed.internal(inputsIn(call.inputs, client.Namespace), renderer(ctx, g, client, options.Validation))
		change, err := apply.Create(ctx, client, o)
		if err != nil {
			return nil, err
		}
		return procedure{confirm: options.Confirm, waitFor: string(options.WaitFor), timeout: options.Timeout}.carryOut(ctx, change)
	})
	return err
}
