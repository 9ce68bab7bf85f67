package render

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlconfig "sigs.k8s.io/cluster-api/cmd/clusterctl/config"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// The marks by which clusterctl knows what it manages.
const (
	ProviderLabel      = "cluster.x-k8s.io/provider"
	ClusterctlLabel    = "clusterctl.cluster.x-k8s.io"
	CoreLabel          = ClusterctlLabel + "/core"
	CertManagerVersion = "cert-manager." + ClusterctlLabel + "/version"
	InventoryVersion   = ClusterctlLabel + "/v1alpha3"
)

// settle puts a provider's objects in one namespace, and labels them. cert-manager spans two
// namespaces, and keeps them.
func (c *Component) settle(namespace string) error {
	defer c.label()
	var declared []string
	stated := ""
	for _, object := range c.Objects {
		if stated = cmp.Or(stated, object.GetNamespace()); object.GroupKind() == kinds.Namespace {
			declared = append(declared, object.GetName())
		}
	}
	c.Namespace = cmp.Or(namespace, cmp.Or(declared...), stated, c.Bundle.Name+"-system")
	if c.Bundle.Type() == label.CertManager {
		return nil
	}
	switch len(declared) {
	case 0:
		c.Objects = append(c.Objects, manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind}))
	case 1:
	default:
		return fmt.Errorf("%s holds several Namespace objects (%s), and a provider has one; name another file with `components`", c.name, message.List(declared))
	}
	retarget(c.Objects, c.Namespace)
	find := kinds.Scopes(c.Objects)
	for _, object := range c.Objects {
		if err := setNamespace(object, c.Namespace, find); err != nil {
			return err
		}
	}
	return nil
}

func (c *Component) label() {
	for _, object := range c.Objects {
		object.Put("", "metadata", "labels", ClusterctlLabel)
		if c.Bundle.Type() == label.CertManager {
			object.Put(label.CertManagerName, "metadata", "labels", CoreLabel)
			object.Put(c.Bundle.Version, "metadata", "annotations", CertManagerVersion)
		} else {
			object.Put(c.Bundle.Name, "metadata", "labels", ProviderLabel)
		}
	}
}

// Inventory returns clusterctl's record of the provider, or nil for cert-manager, which has none.
func (c *Component) Inventory() *manifest.Object {
	if c.Bundle.Type() == label.CertManager {
		return nil
	}
	return manifest.New(map[string]any{
		"apiVersion": InventoryVersion,
		"kind":       "Provider",
		"metadata": map[string]any{
			"name":      c.Bundle.Name,
			"namespace": c.Namespace,
			"labels":    map[string]any{ClusterctlLabel: "", CoreLabel: "inventory", ProviderLabel: c.Bundle.Name},
		},
		"providerName": label.Short(c.Bundle.Name),
		"type":         c.Bundle.Type().Kind(),
		"version":      c.Bundle.Version,
	})
}

// InventoryCRD returns the CRD of clusterctl's records.
func InventoryCRD() (*manifest.Object, error) {
	objects, err := manifest.Parse("clusterctl's inventory CRD", clusterctlconfig.ClusterctlAPIManifest, nil)
	if err != nil {
		return nil, err
	}
	objects[0].Put("", "metadata", "labels", ClusterctlLabel)
	objects[0].Put("inventory", "metadata", "labels", CoreLabel)
	return objects[0], nil
}

func inventoryDefinition(kind schema.GroupKind) (*kinds.Definition, error) {
	crd, err := InventoryCRD()
	if err != nil {
		return nil, err
	}
	definitions, err := kinds.Define([]*manifest.Object{crd})
	return kinds.Lookup(definitions, kind), err
}
