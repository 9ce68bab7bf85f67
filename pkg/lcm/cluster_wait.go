package lcm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// A ClusterState is how far a cluster has come.
type ClusterState string

// The states. A new cluster goes through them in this order.
const (
	// Provisioned says that the infrastructure is there.
	Provisioned ClusterState = workload.Provisioned
	// Initialized says that the cluster's API server answers, so that a CNI can be installed.
	Initialized ClusterState = workload.Initialized
	// Available says that its machines are ready too, which takes a CNI.
	Available ClusterState = workload.Available
	// UpToDate says that every machine is made from the present spec and is ready, and that the old ones are gone.
	UpToDate ClusterState = workload.UpToDate
)

// WaitOptions name a cluster and a state. The default state is UpToDate, and the default timeout 30 minutes.
type WaitOptions struct {
	ClusterRef
	For     ClusterState
	Timeout time.Duration
}

// WaitForCluster returns once a cluster has a state. It fails at once if the cluster is paused or has failed.
func (c *Client) WaitForCluster(ctx context.Context, options WaitOptions) error {
	if err := options.For.check(); err != nil {
		return err
	}
	return perform(c, noInputs, func(call *call) error {
		cluster, err := options.open(ctx, call.notify, options.Timeout)
		if err != nil {
			return err
		}
		return cluster.Await(ctx, string(cmp.Or(options.For, UpToDate)), deadline(options.Timeout))
	})
}

func (s ClusterState) check() error {
	if !slices.Contains([]ClusterState{"", Provisioned, Initialized, Available, UpToDate}, s) {
		return fmt.Errorf("state %q is none of %s, %s, %s and %s", s, Provisioned, Initialized, Available, UpToDate)
	}
	return nil
}

func deadline(timeout time.Duration) time.Time {
	return time.Now().Add(cmp.Or(timeout, clusterTimeout))
}

// The time that an operation waits unless its options say otherwise.
const (
	providerTimeout = 10 * time.Minute
	clusterTimeout  = 30 * time.Minute
)
