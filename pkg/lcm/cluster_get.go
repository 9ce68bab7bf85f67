package lcm

import (
	"cmp"
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Cluster is the summary of a workload cluster.
type Cluster struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Phase     string `json:"phase"`
	Available bool   `json:"available"`
	Version   string `json:"version"`
	// Infrastructure is the kind of the cluster's infrastructure.
	Infrastructure string    `json:"infrastructure"`
	Class          string    `json:"class,omitempty"`
	ControlPlane   Replicas  `json:"controlPlane"`
	Workers        Replicas  `json:"workers"`
	Created        time.Time `json:"created"`
	// Running lists the versions that its machines run, from the lowest, with commas between them.
	Running string `json:"running"`
	// Paused says that the Cluster, its control plane or some of its workers are paused.
	Paused bool `json:"paused"`
	// Unfinished says that a change by lcm was cut short, or is still running.
	Unfinished bool `json:"unfinished"`
	// Pending says what the cluster lacks until it is UpToDate.
	Pending string `json:"pending,omitempty"`
}

// Replicas counts machines.
type Replicas struct {
	Ready   int `json:"ready"`
	Desired int `json:"desired"`
	// UpToDate counts those that are made from the present spec.
	UpToDate int `json:"upToDate"`
}

// ClusterDetails are a cluster with the tree of its objects.
type ClusterDetails struct {
	Cluster
	Tree ObjectStatus `json:"tree"`
}

// An ObjectStatus is one object of a cluster, with those that belong to it.
type ObjectStatus struct {
	Kind       string         `json:"kind"`
	Name       string         `json:"name"`
	Phase      string         `json:"phase,omitempty"`
	Conditions []Condition    `json:"conditions"`
	Children   []ObjectStatus `json:"children,omitempty"`
}

// A Condition is one of an object's status.conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// ListOptions say which clusters to list. The default namespace is the context's.
type ListOptions struct {
	Target
	Namespace     string
	AllNamespaces bool
	// Selector chooses clusters by their labels, as in "env=prod,tier!=edge".
	Selector string
}

// ListClusters returns the clusters of a management cluster.
func (c *Client) ListClusters(ctx context.Context, options ListOptions) ([]Cluster, error) {
	return run(c, noInputs, func(call *call) ([]Cluster, error) {
		client, err := options.connect(ctx, call.notify)
		if err != nil {
			return nil, err
		}
		namespace := cmp.Or(options.Namespace, client.Namespace)
		if options.AllNamespaces {
			namespace = ""
		}
		live, err := workload.List(ctx, client, namespace, options.Selector)
		return convertAll(live, publicCluster), err
	})
}

// GetCluster returns a cluster's objects with their conditions.
func (c *Client) GetCluster(ctx context.Context, ref ClusterRef) (details *ClusterDetails, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		details, err = publicDetails(ctx, cluster)
		return err
	})
	return details, err
}

// WatchCluster calls show with a cluster's state, and again whenever that changes. It returns nil once
// the cluster is gone, and else the error of show, of the server or of the context.
func (c *Client) WatchCluster(ctx context.Context, ref ClusterRef, show func(*ClusterDetails) error) error {
	return withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		var shown *ClusterDetails
		return cluster.Watch(ctx, func(now *workload.Cluster) error {
			details, err := publicDetails(ctx, now)
			if err != nil || reflect.DeepEqual(details, shown) {
				return err
			}
			shown = details
			return show(details)
		})
	})
}

// GetKubeconfig returns the kubeconfig of a cluster's administrator.
func (c *Client) GetKubeconfig(ctx context.Context, ref ClusterRef) (kubeconfig []byte, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) (err error) {
		kubeconfig, err = cluster.Kubeconfig(ctx)
		return err
	})
	return kubeconfig, err
}

// ExportKubeconfig merges that kubeconfig into a file, which only its owner may then read.
func (c *Client) ExportKubeconfig(ctx context.Context, ref ClusterRef, file string) error {
	return withCluster(ctx, c, ref, func(call *call, cluster *workload.Cluster) error {
		kubeconfig, err := cluster.Kubeconfig(ctx)
		if err != nil {
			return err
		}
		return kube.ExportKubeconfig(ctx, kubeconfig, file, call.notify)
	})
}

func publicCluster(live *workload.Cluster) Cluster {
	cluster := Cluster{
		Name: live.GetName(), Namespace: live.GetNamespace(), Phase: cmp.Or(live.Text("status", "phase"), "Pending"),
		Version: live.Version(), Available: kube.Find(live.Object, "Available", "Ready").Status == "True",
		Infrastructure: live.Text("spec", "infrastructureRef", "kind"), Created: live.GetCreationTimestamp().UTC(),
	}
	cluster.Class, _ = kinds.ClassOf(live.Object)
	cluster.ControlPlane, cluster.Workers = Replicas(live.Replicas(live.ControlPlane)), Replicas(live.Replicas(live.Workers...))
	cluster.Running, cluster.Pending = strings.Join(live.Running(), ","), live.Pending()
	cluster.Paused, cluster.Unfinished = len(live.Paused()) > 0, live.Unfinished
	return cluster
}

func publicDetails(ctx context.Context, live *workload.Cluster) (*ClusterDetails, error) {
	tree, err := live.Tree(ctx)
	if err != nil {
		return nil, err
	}
	return &ClusterDetails{Cluster: publicCluster(live), Tree: publicNode(tree)}, nil
}

func publicNode(node *workload.Node) ObjectStatus {
	status := ObjectStatus{
		Kind: node.Object.GetKind(), Name: node.Object.GetName(), Phase: node.Object.Text("status", "phase"), Conditions: []Condition{},
	}
	for _, condition := range kube.Conditions(node.Object) {
		status.Conditions = append(status.Conditions, Condition(condition))
	}
	for _, child := range node.Children {
		status.Children = append(status.Children, publicNode(child))
	}
	return status
}
