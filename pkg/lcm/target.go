package lcm

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Target is a management cluster. Empty fields mean what they do to kubectl.
type Target struct {
	Kubeconfig, Context string
	// RESTConfig, if not nil, takes the place of both. The default namespace is then "default".
	RESTConfig *rest.Config
}

// A ClusterRef names a cluster on a management cluster. The default namespace is the context's.
type ClusterRef struct {
	Target
	Namespace, Name string
}

func (t Target) connect(ctx context.Context, notifier *message.Notifier) (*kube.Client, error) {
	switch {
	case t.RESTConfig == nil:
		return kube.Connect(ctx, t.Kubeconfig, t.Context, notifier)
	case t.Kubeconfig != "" || t.Context != "":
		return nil, errors.New("a Target has either a RESTConfig, or a Kubeconfig and Context")
	}
	return kube.New(ctx, t.RESTConfig, metav1.NamespaceDefault, notifier)
}

// leastPatience is the time that a request gets even under a shorter timeout, which is mostly meant for the wait.
const leastPatience = 10 * time.Second

// connectFor is connect for an operation with a timeout, which no single request may outlast.
func (t Target) connectFor(ctx context.Context, notifier *message.Notifier, timeout time.Duration) (*kube.Client, error) {
	client, err := t.connect(ctx, notifier)
	if err == nil {
		limitRequests(client, timeout)
	}
	return client, err
}

func limitRequests(client *kube.Client, timeout time.Duration) {
	if timeout != 0 {
		client.Patience = max(timeout, leastPatience)
	}
}

func (t Target) readProviders(ctx context.Context, notifier *message.Notifier) (*management.Cluster, error) {
	client, err := t.connect(ctx, notifier)
	if err != nil {
		return nil, err
	}
	return management.Read(ctx, client)
}

func (ref ClusterRef) open(ctx context.Context, notifier *message.Notifier, timeout time.Duration) (*workload.Cluster, error) {
	client, err := ref.connectFor(ctx, notifier, timeout)
	if err != nil {
		return nil, err
	}
	return workload.Open(ctx, client, cmp.Or(ref.Namespace, client.Namespace), ref.Name)
}

// withCluster is perform for a call on a live cluster.
func withCluster(ctx context.Context, c *Client, ref ClusterRef, do func(*call, *workload.Cluster) error) error {
	return perform(c, noInputs, func(call *call) error {
		cluster, err := ref.open(ctx, call.notify, 0)
		if err != nil {
			return err
		}
		return do(call, cluster)
	})
}
