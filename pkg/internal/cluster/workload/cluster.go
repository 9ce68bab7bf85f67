// Package workload reads clusters on a management cluster and waits for them, by the fields of the contract alone.
package workload

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

const nameLabel = kinds.CoreGroup + "/cluster-name"

// ErrNotFound says that there is no such cluster.
var ErrNotFound = errors.New("not found")

// A Cluster is a live Cluster with the objects that hold its size and version.
type Cluster struct {
	*manifest.Object
	// ControlPlane is nil where the Cluster names none, or it does not exist yet.
	ControlPlane *manifest.Object
	// Workers are its MachineDeployments and MachinePools.
	Workers               []*manifest.Object
	MachineSets, Machines []*manifest.Object
	// Unfinished says that its record holds a change that was cut short, or is still running.
	Unfinished bool

	Client *kube.Client
}

// CheckCore refuses a server without Cluster API.
func CheckCore(client *kube.Client) error {
	if !client.Serves(kube.Any(kinds.Cluster)) {
		return errors.New("this is not a management cluster: Cluster API is not installed; " +
			"run `lcm management-cluster apply`, or check --context")
	}
	return nil
}

// Open reads one cluster.
func Open(ctx context.Context, client *kube.Client, namespace, name string) (*Cluster, error) {
	if err := CheckCore(client); err != nil {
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

// List reads the clusters with some labels, in a namespace or for "" in all.
func List(ctx context.Context, client *kube.Client, namespace, selector string) ([]*Cluster, error) {
	if _, err := labels.Parse(selector); err != nil {
		return nil, fmt.Errorf("the selector %q is invalid: %w", selector, err)
	}
	if err := CheckCore(client); err != nil {
		return nil, err
	}
	objects, err := client.List(ctx, kube.Any(kinds.Cluster), namespace, selector)
	if err != nil {
		return nil, err
	}
	return complete(ctx, client, namespace, objects)
}

// complete finds the parts of clusters with one request a kind, however many there are. It reads each owner before
// what it owns, so a part is never older than the status that says its owner has acted.
func complete(ctx context.Context, client *kube.Client, namespace string, objects []*manifest.Object) ([]*Cluster, error) {
	clusters, byName, byPlane := []*Cluster{}, map[types.NamespacedName]*Cluster{}, map[manifest.Key]*Cluster{}
	owners := []schema.GroupKind{kinds.MachineDeployment, kinds.MachinePool}
	for _, object := range objects {
		cluster := &Cluster{Object: object, Client: client}
		clusters = append(clusters, cluster)
		byName[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = cluster
		plane := plan.Referent(object, "spec", "controlPlaneRef")
		byPlane[plane] = cluster
		if plane.Name != "" && !slices.Contains(owners, plane.GroupKind) {
			owners = append(owners, plane.GroupKind)
		}
	}
	// For a part of no listed cluster, named returns a throwaway one.
	named := func(part *manifest.Object, name string) *Cluster {
		if cluster := byName[types.NamespacedName{Namespace: part.GetNamespace(), Name: name}]; cluster != nil {
			return cluster
		}
		return &Cluster{}
	}
	for _, kind := range owners {
		parts, err := client.List(ctx, kube.Any(kind), namespace, "")
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			if plan.IsWorkers(kind) {
				cluster := named(part, part.Text("spec", "clusterName"))
				cluster.Workers = append(cluster.Workers, part)
			} else if cluster := byPlane[part.Key()]; cluster != nil {
				cluster.ControlPlane = part
			}
		}
	}
	selector := ""
	if len(objects) == 1 {
		selector = nameLabel + "=" + objects[0].GetName()
	}
	sets, setsErr := client.ListPermitted(ctx, kinds.MachineSet, namespace, selector)
	for _, set := range sets {
		cluster := named(set, set.Text("spec", "clusterName"))
		cluster.MachineSets = append(cluster.MachineSets, set)
	}
	machines, machinesErr := client.ListPermitted(ctx, kinds.Machine, namespace, selector)
	for _, machine := range machines {
		cluster := named(machine, machine.Text("spec", "clusterName"))
		cluster.Machines = append(cluster.Machines, machine)
	}
	records, recordsErr := client.ListPermitted(ctx, kinds.Secret, namespace, state.UnfinishedLabel+"=true")
	for _, record := range records {
		named(record, record.GetLabels()[state.ClusterLabel]).Unfinished = true
	}
	return clusters, errors.Join(setsErr, machinesErr, recordsErr)
}

// Reopen reads the cluster again.
func (c *Cluster) Reopen(ctx context.Context) (*Cluster, error) {
	return Open(ctx, c.Client, c.GetNamespace(), c.GetName())
}

// HasTopology reports whether a ClusterClass shapes the cluster. Its parts then follow the Cluster.
func (c *Cluster) HasTopology() bool {
	class, _ := kinds.ClassOf(c.Object)
	return class != ""
}

// Groups returns the control plane, if there is one, and the workers.
func (c *Cluster) Groups() []*manifest.Object {
	if c.ControlPlane == nil {
		return c.Workers
	}
	return append([]*manifest.Object{c.ControlPlane}, c.Workers...)
}

// OwnWorkers returns the workers that do not follow a topology.
func (c *Cluster) OwnWorkers() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(c.Workers), func(worker *manifest.Object) bool {
		_, follows := worker.GetLabels()[plan.TopologyOwnedLabel]
		return follows
	})
}

// Kubeconfig returns the administrator's kubeconfig.
func (c *Cluster) Kubeconfig(ctx context.Context) ([]byte, error) {
	secret, err := c.Client.Get(ctx, kube.Any(kinds.Secret), c.GetNamespace(), c.GetName()+"-kubeconfig")
	if err != nil {
		return nil, err
	}
	if secret == nil || secret.Text("data", "value") == "" {
		return nil, fmt.Errorf("cluster %s has no kubeconfig yet; `lcm cluster get %[1]s` shows what it waits for", c.GetName())
	}
	return base64.StdEncoding.DecodeString(secret.Text("data", "value"))
}

// CheckAlive refuses a cluster that is being deleted.
func (c *Cluster) CheckAlive() error {
	if c.IsDeleting() {
		return fmt.Errorf("cluster %s is being deleted", c.GetName())
	}
	return nil
}

// Delete asks for the cluster's deletion. Core then removes its parts in the right order.
func (c *Cluster) Delete(ctx context.Context) error { return c.Client.Delete(ctx, c.Object, kube.Real) }
