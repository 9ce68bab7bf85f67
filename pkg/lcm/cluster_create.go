package lcm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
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
	_, err := withInputs(ctx, c, options.load, func(op *operation, renderer *render.Renderer) (*workload.Cluster, error) {
		if err := options.WaitFor.check(); err != nil {
			return nil, err
		}
		client, err := op.connect(ctx, options.Target)
		if err != nil {
			return nil, err
		}
		if op.inputs.files[values.Namespace] == nil {
			op.inputs.files.Put(values.Namespace, client.Namespace, values.Default)
		}
		rendered, request, err := op.generate(ctx, renderer, options.Validation)
		if err != nil {
			return nil, err
		}
		cluster, err := op.create(ctx, client, rendered, request, options.Overwrite)
		if err != nil || options.WaitFor == "" {
			return cluster, err
		}
		return cluster, cluster.Await(ctx, string(options.WaitFor), deadline(options.Timeout, clusterTimeout))
	})
	return err
}

func (s ClusterState) check() error {
	if !slices.Contains([]ClusterState{"", Provisioned, Initialized, Available}, s) {
		return fmt.Errorf("state %q is none of %s, %s and %s", s, Provisioned, Initialized, Available)
	}
	return nil
}

func (op *operation) create(ctx context.Context, client *kube.Client, rendered *render.Cluster, request render.Request, overwrite bool) (*workload.Cluster, error) {
	provider := request.Provider
	version, isInstalled := management.VersionOf(ctx, client, provider.Name)
	if !isInstalled {
		return nil, fmt.Errorf("%s is not installed on the management cluster; run `lcm management-cluster apply -i %s`", provider.Name, label.Short(provider.Name))
	}
	if version != "" && !label.SameVersion(version, provider.Version) {
		op.notify.Warnf("the plan is from %s %s, and the management cluster has %s", provider.Name, provider.Version, version)
	}
	kept, err := newRecord(request, rendered)
	if err != nil {
		return nil, err
	}
	cluster, err := workload.Create(ctx, client, rendered, kept, overwrite)
	if err == nil {
		op.notify.Stepf("Created cluster %s in namespace %s.", cluster.GetName(), cluster.GetNamespace())
	}
	return cluster, err
}

// newRecord returns all that is needed to render a cluster again.
func newRecord(request render.Request, rendered *render.Cluster) (kept *state.Record, err error) {
	kept = &state.Record{Values: map[string]state.Value{}}
	for name, value := range request.Set.Used() {
		kept.Put(name, *value)
	}
	kept.Put(values.Infrastructure, values.Value{Text: request.Provider.Name})
	kept.Put(values.Plan, values.Value{Text: rendered.Plan})
	kept.Overlays, err = kept.Merge(request.Overlays)
	return kept, err
}
