package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlconfig "sigs.k8s.io/cluster-api/cmd/clusterctl/config"

	"github.com/capi-lcm/lcm/pkg/internal/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/label"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/text"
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
		return fmt.Errorf("%s holds several Namespace objects (%s), and a provider has one; name another file with `components`", c.name, text.List(declared))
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

// checkOwners refuses CRDs that two providers define: each would overwrite the other's.
func checkOwners(components []*Component) error {
	owners := map[string]string{}
	shared := map[[2]string][]string{}
	var pairs [][2]string
	for _, component := range components {
		for _, object := range component.Objects {
			if object.GroupKind() != kinds.CRD {
				continue
			}
			if first, taken := owners[object.GetName()]; taken && first != component.Bundle.Name {
				pair := [2]string{first, component.Bundle.Name}
				if shared[pair] = append(shared[pair], object.GetName()); len(shared[pair]) == 1 {
					pairs = append(pairs, pair)
				}
				continue
			}
			owners[object.GetName()] = component.Bundle.Name
		}
	}
	var problems []error
	for _, pair := range pairs {
		problems = append(problems, fmt.Errorf("%s and %s both define the CRD %s; select one of them", pair[0], pair[1], text.List(shared[pair])))
	}
	return errors.Join(problems...)
}

// The stages in which objects can be applied.
const (
	StageNamespace = iota
	StageCRD
	StageSupport
	StageCustom
	StageWorkload
	StageWebhook
)

// Stage returns when an object can be applied: after all that it needs.
func Stage(object *manifest.Object) int {
	switch kind := object.GroupKind(); {
	case kind == kinds.Namespace:
		return StageNamespace
	case kind == kinds.CRD:
		return StageCRD
	case kind.Group == "admissionregistration.k8s.io":
		return StageWebhook
	case kind.Group == "apps":
		return StageWorkload
	case !kinds.IsBuiltin(kind.Group):
		return StageCustom
	}
	return StageSupport
}

// Ordered returns the provider's objects by stage.
func (c *Component) Ordered() []*manifest.Object {
	return slices.SortedStableFunc(slices.Values(c.Objects), func(a, b *manifest.Object) int { return Stage(a) - Stage(b) })
}

// Merge returns all components as one manifest, provider by provider, with the inventory. Webhook
// configurations come last: before its server runs, a webhook would refuse the objects after it.
func Merge(components []*Component) ([]*manifest.Object, error) {
	var objects, inventory, webhooks []*manifest.Object
	namespaces := map[manifest.Key]bool{}
	for _, component := range components {
		for _, object := range component.Ordered() {
			switch stage := Stage(object); {
			case stage == StageWebhook:
				webhooks = append(webhooks, object)
			case stage != StageNamespace || !namespaces[object.Key()]:
				objects, namespaces[object.Key()] = append(objects, object), true
			}
		}
		if record := component.Inventory(); record != nil {
			inventory = append(inventory, record)
		}
	}
	crd, err := InventoryCRD()
	if err != nil {
		return nil, err
	}
	// The CRD goes early, so that the server knows the kind by the time the records arrive.
	at := slices.IndexFunc(objects, func(object *manifest.Object) bool { return Stage(object) != StageNamespace })
	return slices.Concat(slices.Insert(objects, max(at, 0), crd), inventory, webhooks), nil
}
