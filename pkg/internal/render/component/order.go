package component

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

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
	seen := map[manifest.Key]bool{}
	for _, component := range components {
		for _, object := range component.Ordered() {
			switch stage := Stage(object); {
			case stage == StageWebhook:
				webhooks = append(webhooks, object)
			case stage != StageNamespace || !seen[object.Key()]:
				objects = append(objects, object)
				seen[object.Key()] = true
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
