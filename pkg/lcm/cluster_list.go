package lcm

import (
	"cmp"
	"context"
	"strings"
	"time"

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
	// NotReady counts the machines that are up to date and not ready, such as one that never boots.
	NotReady int `json:"notReady"`
	// CertificatesExpire is when the first of its machines' certificates do, if the control plane says so.
	// CertificatesExpireSoon says that this is past, or within 30 days. RestartCluster renews them.
	CertificatesExpire     time.Time `json:"certificatesExpire,omitzero"`
	CertificatesExpireSoon bool      `json:"certificatesExpireSoon,omitempty"`
}

const expiryNotice = 30 * 24 * time.Hour

// Replicas counts machines.
type Replicas struct {
	Ready   int `json:"ready"`
	Desired int `json:"desired"`
	// UpToDate counts those that are made from the present spec.
	UpToDate int `json:"upToDate"`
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

func publicCluster(live *workload.Cluster) Cluster {
	cluster := Cluster{
		Name: live.GetName(), Namespace: live.GetNamespace(), Phase: cmp.Or(live.Text("status", "phase"), "Pending"),
		Version: live.Version(), Available: live.Condition("Available", "Ready").Status == "True",
		Infrastructure: live.Text("spec", "infrastructureRef", "kind"), Created: live.GetCreationTimestamp().UTC(),
	}
	// The controllers do not update the phase of a paused cluster.
	if live.IsDeleting() {
		cluster.Phase = "Deleting"
	}
	cluster.Class, _ = kinds.ClassOf(live.Object)
	cluster.ControlPlane, cluster.Workers = Replicas(live.Replicas(live.ControlPlane)), Replicas(live.Replicas(live.Workers...))
	cluster.Running, cluster.Pending = strings.Join(live.Running(), ","), live.Pending()
	cluster.Paused, cluster.Unfinished = len(live.Paused()) > 0, live.Unfinished
	cluster.NotReady, cluster.CertificatesExpire = live.NotReady(), live.FirstExpiry()
	cluster.CertificatesExpireSoon = !cluster.CertificatesExpire.IsZero() && time.Until(cluster.CertificatesExpire) < expiryNotice
	return cluster
}
