package lcm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// A ClusterState is how far a new cluster has come.
type ClusterState string

// The states, in their order.
const (
	// Provisioned says that the infrastructure is there.
	Provisioned ClusterState = workload.Provisioned
	// Initialized says that the cluster's API server answers, so that a CNI can be installed.
	Initialized ClusterState = workload.Initialized
	// Available says that its machines are ready too, which takes a CNI.
	Available ClusterState = workload.Available
)

// CreateOptions describe a new cluster. Its default namespace is the context's.
type CreateOptions struct {
	Target
	ClusterOptions
	// Overwrite allows changes to existing objects that other clusters may use.
	Overwrite bool
	// WaitFor is the state to wait for, if any, within Timeout, whose default is 30 minutes.
	WaitFor ClusterState
	Timeout time.Duration
}

// CreateCluster validates a cluster, has the server try every object, and applies them. It refuses a
// provider that is not installed, and a cluster that exists.
func (c *Client) CreateCluster(ctx context.Context, options CreateOptions) error {
	_, err := withBOM(ctx, c, options.load, func(call *call, g *generate.Generator) (*workload.Cluster, error) {
		if err := options.WaitFor.check(); err != nil {
			return nil, err
		}
		client, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		inputs := call.inputs
		if inputs.Files[values.Namespace] == nil {
			inputs.Files = values.One(values.Namespace, client.Namespace, values.Default).Over(inputs.Files)
		}
		generated, err := g.Cluster(ctx, inputs, validate.Mode(options.Validation))
		rendered, err := withRecord(generated, err)
		if err != nil {
			return nil, err
		}
		if err := management.CheckInstalled(ctx, client, generated.Request.Provider); err != nil {
			return nil, err
		}
		cluster, err := workload.Create(ctx, client, rendered.Objects, rendered.Record, options.Overwrite)
		if err != nil || options.WaitFor == "" {
			return cluster, err
		}
		return cluster, cluster.Await(ctx, string(options.WaitFor), time.Now().Add(cmp.Or(options.Timeout, clusterTimeout)))
	})
	return err
}

func (s ClusterState) check() error {
	if !slices.Contains([]ClusterState{"", Provisioned, Initialized, Available}, s) {
		return fmt.Errorf("state %q is none of %s, %s and %s", s, Provisioned, Initialized, Available)
	}
	return nil
}

func withRecord(cluster generate.Cluster, err error) (workload.Rendered, error) {
	if err != nil {
		return workload.Rendered{}, err
	}
	request := cluster.Request
	kept, err := state.New(request.Provider.Name, cluster.Plan, request.Set, request.Overlays)
	return workload.Rendered{Objects: cluster.Objects, Record: kept, Set: request.Set}, err
}
