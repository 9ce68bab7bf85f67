package component

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlconfig "sigs.k8s.io/cluster-api/cmd/clusterctl/config"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Inventory returns clusterctl's record of the provider, or nil for cert-manager, which has none.
func (c *Component) Inventory() *manifest.Object {
	if c.Bundle.Type() == label.CertManager {
		return nil
	}
	return manifest.New(map[string]any{
		"apiVersion": label.ClusterctlAPIVersion,
		"kind":       "Provider",
		"metadata": map[string]any{
			"name":      c.Bundle.Name,
			"namespace": c.Namespace,
			"labels":    map[string]any{label.ClusterctlKey: "", label.CoreKey: "inventory", label.ProviderKey: c.Bundle.Name},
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
	objects[0].Put("", "metadata", "labels", label.ClusterctlKey)
	objects[0].Put("inventory", "metadata", "labels", label.CoreKey)
	return objects[0], nil
}

// InventoryDefinition returns the definition of a kind of clusterctl's inventory, or nil.
func InventoryDefinition(kind schema.GroupKind) (*kinds.Definition, error) {
	crd, err := InventoryCRD()
	if err != nil {
		return nil, err
	}
	definitions, err := kinds.Define([]*manifest.Object{crd})
	return kinds.Lookup(definitions, kind), err
}
