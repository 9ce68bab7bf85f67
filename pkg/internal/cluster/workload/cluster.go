// Package workload manages clusters on a management cluster, by the fields of the contract alone.
package workload

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const nameLabel = kinds.CoreGroup + "/cluster-name"

// A Cluster is a live Cluster with the objects that hold its size and version.
type Cluster struct {
	*manifest.Object
	// ControlPlane is nil where the Cluster names none, or it does not exist yet.
	ControlPlane *manifest.Object
	// Workers are its MachineDeployments and MachinePools.
	Workers []*manifest.Object

	client *kube.Client
}

func checkCore(client *kube.Client) error {
	if !client.Serves(kube.Any(kinds.Cluster)) {
		return errors.New("this is not a management cluster: Cluster API is not installed; run `lcm management-cluster apply`, or check --context")
	}
	return nil
}

// Open reads one cluster.
func Open(ctx context.Context, client *kube.Client, namespace, name string) (*Cluster, error) {
	if err := checkCore(client); err != nil {
		return nil, err
	}
	object, err := client.Get(ctx, kube.Any(kinds.Cluster), namespace, name)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fmt.Errorf("cluster %q %w in namespace %s; see `lcm cluster list -A`", name, ErrNotFound, namespace)
	}
	clusters, err := complete(ctx, client, namespace, []*manifest.Object{object})
	if err != nil {
		return nil, err
	}
	return clusters[0], nil
}

// ErrNotFound says that there is no such cluster.
var ErrNotFound = errors.New("not found")

// List reads the clusters of a namespace, or for "" of all.
func List(ctx context.Context, client *kube.Client, namespace string) ([]*Cluster, error) {
	objects, err := client.List(ctx, kube.Any(kinds.Cluster), namespace, "")
	if err = cmp.Or(checkCore(client), err); err != nil {
		return nil, err
	}
	return complete(ctx, client, namespace, objects)
}

// complete finds the parts of clusters with one request a kind, however many there are.
func complete(ctx context.Context, client *kube.Client, namespace string, objects []*manifest.Object) ([]*Cluster, error) {
	clusters, byName, byPlane := []*Cluster{}, map[[2]string]*Cluster{}, map[manifest.Key]*Cluster{}
	parts := []schema.GroupKind{kinds.MachineDeployment, kinds.MachinePool}
	for _, object := range objects {
		cluster := &Cluster{Object: object, client: client}
		clusters, byName[[2]string{object.GetNamespace(), object.GetName()}] = append(clusters, cluster), cluster
		if key := referent(object, "spec", "controlPlaneRef"); key.Name != "" {
			if byPlane[key] = cluster; !slices.Contains(parts, key.GroupKind) {
				parts = append(parts, key.GroupKind)
			}
		}
	}
	for i, kind := range parts {
		found, err := client.List(ctx, kube.Any(kind), namespace, "")
		if err != nil {
			return nil, err
		}
		for _, part := range found {
			if cluster := byPlane[part.Key()]; cluster != nil {
				cluster.ControlPlane = part
			} else if cluster := byName[[2]string{part.GetNamespace(), part.Text("spec", "clusterName")}]; cluster != nil && i < 2 {
				cluster.Workers = append(cluster.Workers, part)
			}
		}
	}
	return clusters, nil
}

// referent returns what the reference at a path names, in the object's own namespace.
func referent(object *manifest.Object, path ...string) manifest.Key {
	reference, _ := manifest.Path(path).In(object.Object).(map[string]any)
	return manifest.Key{GroupKind: kinds.Referent(reference), Namespace: object.GetNamespace(), Name: manifest.New(reference).Text("name")}
}

// follow returns the object that the reference at a path names, or nil.
func (c *Cluster) follow(ctx context.Context, object *manifest.Object, path ...string) (*manifest.Object, error) {
	key := referent(object, path...)
	if key.Name == "" {
		return nil, nil
	}
	return c.client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
}

func (c *Cluster) reopen(ctx context.Context) (*Cluster, error) {
	return Open(ctx, c.client, c.GetNamespace(), c.GetName())
}

// HasTopology reports whether a ClusterClass shapes the cluster. Its parts then follow the Cluster.
func (c *Cluster) HasTopology() bool {
	class, _ := kinds.ClassOf(c.Object)
	return class != ""
}

// Version returns the Kubernetes version that the cluster is meant to have, or "".
func (c *Cluster) Version() string {
	if c.HasTopology() || c.ControlPlane == nil {
		return c.Text("spec", "topology", "version")
	}
	return c.ControlPlane.Text("spec", "version")
}

// Replicas returns the ready and the desired machines of some objects. A nil one has none.
func Replicas(objects ...*manifest.Object) (ready, desired int) {
	for _, object := range objects {
		if object != nil {
			have, _ := kube.Number(object, "status.readyReplicas")
			want, _ := kube.Number(object, "spec.replicas")
			ready, desired = ready+int(have), desired+int(want)
		}
	}
	return ready, desired
}

// Kubeconfig returns the administrator's kubeconfig.
func (c *Cluster) Kubeconfig(ctx context.Context) ([]byte, error) {
	secret, err := c.client.Get(ctx, kube.Any(kinds.Secret), c.GetNamespace(), c.GetName()+"-kubeconfig")
	if err != nil {
		return nil, err
	}
	if secret == nil || secret.Text("data", "value") == "" {
		return nil, fmt.Errorf("cluster %s has no kubeconfig yet; `lcm cluster get %[1]s` shows what it waits for", c.GetName())
	}
	return base64.StdEncoding.DecodeString(secret.Text("data", "value"))
}

func (c *Cluster) checkAlive() error {
	if c.GetDeletionTimestamp() != nil {
		return fmt.Errorf("cluster %s is being deleted", c.GetName())
	}
	return nil
}

func names(objects []*manifest.Object) string {
	var all []string
	for _, object := range objects {
		all = append(all, object.String())
	}
	return message.List(all)
}
