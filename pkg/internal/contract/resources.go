package contract

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// ReconcileStrategy makes a ClusterResourceSet pass changes on.
const ReconcileStrategy = "Reconcile"

// AppliedOnce returns the payloads of a ClusterResourceSet that passes no change on. It is nil for any other object.
func AppliedOnce(set *manifest.Object) []manifest.Key {
	if set.GroupKind() != kinds.ClusterResourceSet || set.Text("spec", "strategy") == ReconcileStrategy {
		return nil
	}
	return Payloads(set)
}

// Payloads returns the Secrets and ConfigMaps that a ClusterResourceSet applies.
func Payloads(set *manifest.Object) (payloads []manifest.Key) {
	for _, fields := range set.Maps("spec", "resources") {
		resource := manifest.New(fields)
		kind := schema.GroupKind{Kind: resource.Text("kind")}
		payloads = append(payloads, manifest.Key{GroupKind: kind, Namespace: set.GetNamespace(), Name: resource.Text("name")})
	}
	return payloads
}

// Updater returns a ClusterResourceSet that keeps one payload of another up to date, in the same clusters.
func Updater(set *manifest.Object, payload manifest.Key) *manifest.Object {
	updater := manifest.New(map[string]any{"apiVersion": set.GetAPIVersion(), "kind": set.GetKind()})
	updater.SetNamespace(set.GetNamespace())
	updater.SetName(HashedName(set.GetName()+"-update", []byte(set.GetName()+"/"+payload.String())))
	updater.SetLabels(set.GetLabels())
	updater.Object["spec"] = map[string]any{
		"strategy": ReconcileStrategy, "clusterSelector": at(set.Copy(), "spec.clusterSelector"),
		"resources": []any{map[string]any{"kind": payload.Kind, "name": payload.Name}},
	}
	return updater
}
