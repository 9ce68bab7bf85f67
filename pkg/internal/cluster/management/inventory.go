// Package management brings the providers of a management cluster to a BOM's versions.
package management

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

const certManagerGroup = "cert-manager.io"

var inventoryKind = schema.GroupKind{Group: label.ClusterctlKey, Kind: "Provider"}

// An Installed is a provider on the cluster.
type Installed struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Version   string `json:"version"`
	// External marks a cert-manager that neither lcm nor clusterctl installed.
	External bool `json:"external,omitempty"`
	// entry is clusterctl's inventory object, or for cert-manager one of its CRDs.
	entry *manifest.Object
}

// A Cluster is a management cluster, as it was when it was read.
type Cluster struct {
	*kube.Client
	// Providers are in the order of installation.
	Providers []Installed
	crds      []*manifest.Object
}

// Read finds out what a cluster has.
func Read(ctx context.Context, client *kube.Client) (*Cluster, error) {
	entries, err := client.List(ctx, kube.Any(inventoryKind), "", "")
	if err != nil {
		return nil, err
	}
	crds, err := client.List(ctx, kube.Any(kinds.CRD), "", "")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Client: client, crds: crds}
	index := slices.IndexFunc(c.crds, func(crd *manifest.Object) bool { return kinds.DefinedBy(crd).Group == certManagerGroup })
	if index >= 0 {
		crd := c.crds[index]
		c.Providers = append(c.Providers, Installed{
			Name: label.CertManagerName, Version: crd.GetAnnotations()[label.CertManagerVersionKey],
			External: ownerOf(crd) == "", entry: crd,
		})
	}
	for _, entry := range entries {
		if first := c.Get(entry.GetName()); first != nil {
			return nil, fmt.Errorf("%s is installed in both %s and %s, which Cluster API does not support; remove one",
				first.Name, first.Namespace, entry.GetNamespace())
		}
		c.Providers = append(c.Providers, Installed{
			Name: entry.GetName(), Namespace: entry.GetNamespace(), Version: entry.Text("version"), entry: entry,
		})
	}
	slices.SortFunc(c.Providers, func(a, b Installed) int { return label.Compare(a.Name, b.Name) })
	return c, nil
}

// refresh reads the cluster's kinds and providers again.
func (c *Cluster) refresh(ctx context.Context) error {
	if err := c.Rediscover(); err != nil {
		return err
	}
	latest, err := Read(ctx, c.Client)
	if err == nil {
		*c = *latest
	}
	return err
}

// CheckInstalled refuses a provider that is not installed, and warns of one that is in another version than wanted, unless that is "".
func CheckInstalled(ctx context.Context, client *kube.Client, name, wanted string) error {
	version, isInstalled := versionOf(ctx, client, name)
	if !isInstalled {
		flag := strings.Replace("--"+string(label.TypeOf(name)), "--"+string(label.Infrastructure), "-i", 1)
		return message.WithHint(fmt.Errorf("%s is not installed on the management cluster", name), message.Hint{
			CommandLine: "run `lcm management-cluster apply " + flag + " " + label.Short(name) + "`",
			API:         "call ApplyManagementCluster",
		})
	}
	if version != "" && wanted != "" && !label.SameVersion(version, wanted) {
		client.Notify.Warnf("the plan is from %s %s, and the management cluster has %s", name, wanted, version)
	}
	return nil
}

// versionOf reports whether a provider is installed, by the inventory or else by its controller, since
// the operator keeps none. For a user who may see neither, it counts as installed.
func versionOf(ctx context.Context, client *kube.Client, name string) (version string, isInstalled bool) {
	entries, entriesErr := client.List(ctx, kube.Any(inventoryKind), "", "")
	if index := slices.IndexFunc(entries, func(entry *manifest.Object) bool { return entry.GetName() == name }); index >= 0 {
		return entries[index].Text("version"), true
	}
	controllers, err := client.List(ctx, kube.Any(kinds.Deployment), "", label.ProviderKey+"="+name)
	return "", len(controllers) > 0 || err != nil && (entriesErr != nil || len(entries) == 0)
}

// Get returns an installed provider, or nil.
func (c *Cluster) Get(name string) *Installed {
	for i := range c.Providers {
		if c.Providers[i].Name == name {
			return &c.Providers[i]
		}
	}
	return nil
}

// Names returns the names of the installed providers.
func (c *Cluster) Names() []string {
	var names []string
	for _, provider := range c.Providers {
		names = append(names, provider.Name)
	}
	return names
}

// SkipCertManager reports whether cert-manager is installed and must be left alone: it is external,
// newer, or at this version and not applied by lcm.
func (c *Cluster) SkipCertManager(certManagerVersion string) bool {
	present := c.Get(label.CertManagerName)
	if present == nil || present.External {
		return present != nil
	}
	order := compareVersions(present.Version, certManagerVersion)
	return order > 0 || order == 0 && !kube.Owned(present.entry)
}

// compareVersions orders two versions. It returns -1 if either cannot be parsed.
func compareVersions(a, b string) int {
	first, firstErr := label.ParseVersion(a)
	second, secondErr := label.ParseVersion(b)
	if firstErr != nil || secondErr != nil {
		return -1
	}
	return first.Compare(second)
}

// ownerOf returns the provider that clusterctl's labels give an object to, or "".
func ownerOf(object *manifest.Object) string {
	labels := object.GetLabels()
	if labels[label.CoreKey] == label.CertManagerName {
		return label.CertManagerName
	}
	return labels[label.ProviderKey]
}

// owned returns, by provider, the objects that an installer put there, CRDs and inventory aside.
func (c *Cluster) owned(ctx context.Context, wanted []*manifest.Object) (map[string][]*manifest.Object, error) {
	candidates := slices.DeleteFunc(c.Kinds(), func(kind schema.GroupKind) bool { return !mayBeInstalled(kind, wanted) })
	lists, err := syncx.Map(kube.Requests, candidates, func(kind schema.GroupKind) ([]*manifest.Object, error) {
		return c.List(ctx, kube.Any(kind), "", label.ClusterctlKey)
	})
	byProvider := map[string][]*manifest.Object{}
	for _, object := range slices.Concat(lists...) {
		owner := c.Get(ownerOf(object))
		elsewhere := owner != nil && owner.Namespace != "" && object.GetNamespace() != "" && object.GetNamespace() != owner.Namespace
		if len(object.GetOwnerReferences()) == 0 && (!elsewhere || kube.Owned(object)) {
			byProvider[ownerOf(object)] = append(byProvider[ownerOf(object)], object)
		}
	}
	return byProvider, err
}

// mayBeInstalled reports whether owned looks at a kind: Kubernetes', cert-manager's, Prometheus', and those that wanted has.
func mayBeInstalled(kind schema.GroupKind, wanted []*manifest.Object) bool {
	// Controllers copy a Service's or Deployment's labels to these.
	isDerived := slices.Contains([]string{"Endpoints", "EndpointSlice", "Event", "Pod", "ReplicaSet"}, kind.Kind)
	switch {
	case isDerived, kind.Kind == kinds.CRD.Kind, kind == inventoryKind:
		return false
	case kinds.IsBuiltin(kind.Group), kind.Group == certManagerGroup, kind.Group == "monitoring.coreos.com":
		return true
	}
	return slices.ContainsFunc(wanted, func(object *manifest.Object) bool { return object.GroupKind() == kind })
}
