// Package workload reads clusters on a management cluster and waits for them, by the fields of the contract alone.
package workload

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ErrNotFound says that there is no such cluster.
var ErrNotFound = errors.New("not found")

// ErrNoKubeconfig says that a cluster's Secret is missing.
var ErrNoKubeconfig = errors.New("has no kubeconfig")

// A Cluster is a live cluster with the client that read it.
type Cluster struct {
	contract.Cluster
	// Unfinished says that its record holds a change that was cut short, or is still running.
	Unfinished bool

	Client *kube.Client
}

// CheckCore refuses a server without Cluster API.
func CheckCore(client *kube.Client) error {
	if !client.Serves(kube.Any(kinds.Cluster)) {
		return message.WithHint(errors.New("this is not a management cluster: Cluster API is not installed"), message.Hint{
			CommandLine: "run `lcm management-cluster apply`, or check --context",
			API:         "call ApplyManagementCluster, or check Target.Context",
		})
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
		return nil, NotFoundError(namespace, name)
	}
	clusters, err := complete(ctx, client, namespace, []*manifest.Object{object})
	if err != nil {
		return nil, err
	}
	return clusters[0], nil
}

// NotFoundError says that a namespace has no cluster of some name.
func NotFoundError(namespace, name string) error {
	return message.WithHint(fmt.Errorf("cluster %q %w in namespace %s", name, ErrNotFound, namespace),
		message.Hint{CommandLine: "see `lcm cluster list -A`", API: "see ListClusters with AllNamespaces"})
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
	clusters, byName, byControlPlane := []*Cluster{}, map[types.NamespacedName]*Cluster{}, map[manifest.Key]*Cluster{}
	owners := []schema.GroupKind{kinds.MachineDeployment, kinds.MachinePool}
	for _, object := range objects {
		cluster := &Cluster{Cluster: contract.Cluster{Object: object}, Client: client}
		clusters = append(clusters, cluster)
		byName[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = cluster
		controlPlane := contract.ControlPlaneOf(object)
		byControlPlane[controlPlane] = cluster
		if controlPlane.Name != "" && !slices.Contains(owners, controlPlane.GroupKind) {
			owners = append(owners, controlPlane.GroupKind)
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
			if contract.IsWorkers(kind) {
				cluster := named(part, part.Text("spec", "clusterName"))
				cluster.Workers = append(cluster.Workers, part)
			} else if cluster := byControlPlane[part.Key()]; cluster != nil {
				cluster.ControlPlane = part
			}
		}
	}
	selector := ""
	if len(objects) == 1 {
		selector = contract.ClusterNameLabel + "=" + objects[0].GetName()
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
	return clusters, errors.Join(setsErr, machinesErr, recordsErr, readClonedFrom(ctx, client, namespace, selector, clusters))
}

// readClonedFrom finds the templates of the machines whose control plane does not say whether they are up to date.
func readClonedFrom(ctx context.Context, client *kube.Client, namespace, selector string, clusters []*Cluster) error {
	lists := map[schema.GroupKind]manifest.Index{}
	for _, cluster := range clusters {
		cluster.ClonedFrom = map[string]string{}
		for _, machine := range cluster.Unjudged() {
			key := contract.InfrastructureOf(machine)
			if lists[key.GroupKind] == nil {
				objects, err := client.ListPermitted(ctx, key.GroupKind, namespace, selector)
				if err != nil && !kube.WebhookDown(err) {
					return err
				}
				lists[key.GroupKind] = manifest.NewIndex(objects)
			}
			if infrastructure := lists[key.GroupKind][key]; infrastructure != nil {
				cluster.ClonedFrom[machine.GetName()] = infrastructure.GetAnnotations()[contract.ClonedFromAnnotation]
			}
		}
	}
	return nil
}

// HasMachineOf reports whether one of a group's machines with a node was made from the templates that a form of the group names.
func (c *Cluster) HasMachineOf(ctx context.Context, group *manifest.Object) (bool, error) {
	for _, machine := range c.MachinesOf(group) {
		if contract.NodeOf(machine) == "" || machine.IsDeleting() {
			continue
		}
		if group.GroupKind() == kinds.MachineDeployment {
			if c.SetMatches(machine, group) {
				return true, nil
			}
			continue
		}
		key := contract.InfrastructureOf(machine)
		infrastructure, err := c.Client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
		if err != nil {
			return false, err
		}
		template := contract.ReferenceFor(group, contract.InfrastructureRole).Key.Name
		if infrastructure != nil && infrastructure.GetAnnotations()[contract.ClonedFromAnnotation] == template {
			return true, nil
		}
	}
	return false, nil
}

// Reopen reads the cluster again.
func (c *Cluster) Reopen(ctx context.Context) (*Cluster, error) {
	return Open(ctx, c.Client, c.GetNamespace(), c.GetName())
}

// Pending says what the cluster lacks until every machine is new and ready, and lcm's change is finished. It is "" for nothing.
func (c *Cluster) Pending() string {
	pending := c.Cluster.Pending()
	if pending == "" && c.Unfinished {
		return "an unfinished change; unless it is still running, `lcm cluster upgrade` on this cluster finishes it"
	}
	return pending
}

// Kubeconfig returns the administrator's kubeconfig.
func (c *Cluster) Kubeconfig(ctx context.Context) ([]byte, error) {
	kubeconfig, err := c.kubeconfigIn(ctx, "-kubeconfig")
	if err == nil && len(kubeconfig) == 0 {
		err = fmt.Errorf("cluster %s %w yet; `lcm cluster get %[1]s` shows what it waits for", c.GetName(), ErrNoKubeconfig)
	}
	return kubeconfig, err
}

// UserKubeconfig returns the kubeconfig that a managed control plane has for people, or nothing. It logs in through the
// cloud, while the administrator's then holds a token that expires within minutes.
func (c *Cluster) UserKubeconfig(ctx context.Context) ([]byte, error) {
	return c.kubeconfigIn(ctx, "-user-kubeconfig", "-kubeconfig-user")
}

// kubeconfigIn reads the first Secret that exists and is named after the cluster and one of some suffixes.
func (c *Cluster) kubeconfigIn(ctx context.Context, suffixes ...string) ([]byte, error) {
	for _, suffix := range suffixes {
		secret, err := c.Client.Get(ctx, kube.Any(kinds.Secret), c.GetNamespace(), c.GetName()+suffix)
		if err != nil {
			return nil, err
		}
		if secret == nil {
			continue
		}
		// The cluster NAME-user has a Secret of that name too.
		if owner := secret.GetLabels()[contract.ClusterNameLabel]; owner == "" || owner == c.GetName() {
			return base64.StdEncoding.DecodeString(secret.Text("data", "value"))
		}
	}
	return nil, nil
}

// CheckAlive refuses a cluster that is being deleted.
func (c *Cluster) CheckAlive() error {
	if c.IsDeleting() {
		return fmt.Errorf("cluster %s is being deleted", c.GetName())
	}
	return nil
}

// PausedError says that an object is paused, and how to end that.
func PausedError(object *manifest.Object) error {
	if object.GroupKind() == kinds.Cluster {
		return message.WithHint(fmt.Errorf("%s is paused, so its controllers change nothing", object),
			message.Hint{CommandLine: "end that with `lcm cluster resume`", API: "end that with ResumeCluster"})
	}
	return fmt.Errorf("%s is paused, so its controllers change nothing; "+
		"remove its spec.paused, or its annotation cluster.x-k8s.io/paused", object)
}

// IsSelfHosted reports whether the management cluster is this very cluster: it has its endpoint, or one of its
// machines as a node. A user who may not list nodes has only the first to go by.
func (c *Cluster) IsSelfHosted(ctx context.Context) (bool, error) {
	port, _ := c.Number("spec.controlPlaneEndpoint.port")
	if server, err := url.Parse(c.Client.Server()); err == nil {
		host := c.Text("spec", "controlPlaneEndpoint", "host")
		if server.Hostname() == host && cmp.Or(server.Port(), "443") == strconv.FormatInt(port, 10) {
			return true, nil
		}
	}
	nodes, err := c.Client.ListPermitted(ctx, nodeKind, "", "")
	ids := c.ProviderIDs()
	return slices.ContainsFunc(nodes, func(node *manifest.Object) bool { return ids[node.Text("spec", "providerID")] }), err
}
