package contract

import (
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Prunable returns the objects of a manifest that may be deleted together with its Cluster, or before it. Deleting a
// cluster needs its infrastructure, control plane, class and credentials until the end. A provider can name credentials in
// ways that lcm does not see, so only what is known to be safe is prunable: the groups of workers and their health checks,
// the templates, and the add-ons with their payloads. These are also what a running cluster must be able to lose.
func Prunable(objects []*manifest.Object) map[manifest.Key]bool {
	prunable := Templates(objects)
	maps.DeleteFunc(prunable, func(key manifest.Key, _ bool) bool { return key.GroupKind == kinds.ClusterClass })
	byAddons, byOthers := map[string][]Mention{}, map[string][]Mention{}
	for _, object := range objects {
		kind, mentions := object.GroupKind(), byOthers
		if kind.Group == kinds.AddonsGroup {
			mentions = byAddons
		}
		for _, mention := range Mentions(object) {
			mentions[mention.Name] = append(mentions[mention.Name], mention)
		}
		if kind.Group == kinds.CoreGroup && kind != kinds.ClusterClass || kind.Group == kinds.AddonsGroup || HasHashedName(object) {
			prunable[object.Key()] = true
		}
		if IsWorkers(kind) {
			for _, ref := range References(object) {
				prunable[ref.Key] = true
			}
		}
	}
	for _, object := range objects {
		key := object.Key()
		names := func(mention Mention) bool { return mention.Names(key) }
		isPayload := key.GroupKind == kinds.Secret || key.GroupKind == kinds.ConfigMap
		if isPayload && slices.ContainsFunc(byAddons[key.Name], names) && !slices.ContainsFunc(byOthers[key.Name], names) {
			prunable[key] = true
		}
	}
	return prunable
}
