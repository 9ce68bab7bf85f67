package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
)

// A Target is a management cluster. Empty fields mean what they do to kubectl.
type Target struct {
	Kubeconfig, Context string
}

// A ClusterRef names a cluster on a management cluster. The default namespace is the context's.
type ClusterRef struct {
	Target
	Namespace, Name string
}

// A Confirm is asked before a change that needs the user's consent. A nil one declines.
type Confirm = func(question string) bool

var (
	// ErrDeclined says that a Confirm did not agree, and nothing was changed.
	ErrDeclined = errors.New("not confirmed, so nothing was changed; answer y, or pass --yes")
	// ErrClusterNotFound says that the management cluster has no such cluster.
	ErrClusterNotFound = workload.ErrNotFound
)

// The time that an operation waits unless its options say otherwise.
const (
	providerTimeout = 10 * time.Minute
	clusterTimeout  = 30 * time.Minute
)

func deadline(timeout, fallback time.Duration) time.Time {
	return time.Now().Add(cmp.Or(timeout, fallback))
}

func ask(confirm Confirm, question string) error {
	if confirm == nil || !confirm(question) {
		return ErrDeclined
	}
	return nil
}

func (op *operation) connect(ctx context.Context, target Target) (*kube.Client, error) {
	return kube.Connect(ctx, target.Kubeconfig, target.Context, op.notify)
}

func (op *operation) open(ctx context.Context, ref ClusterRef) (*kube.Client, *workload.Cluster, error) {
	client, err := op.connect(ctx, ref.Target)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := workload.Open(ctx, client, cmp.Or(ref.Namespace, client.Namespace), ref.Name)
	return client, cluster, err
}

// withCluster is run for an operation on a live cluster that has no result.
func withCluster(ctx context.Context, c *Client, ref ClusterRef, do func(op *operation, client *kube.Client, cluster *workload.Cluster) error) error {
	_, err := run(c, func(op *operation) (struct{}, error) {
		client, cluster, err := op.open(ctx, ref)
		if err == nil {
			err = do(op, client, cluster)
		}
		return struct{}{}, err
	})
	return err
}
