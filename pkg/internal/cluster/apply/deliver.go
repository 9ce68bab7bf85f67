package apply

import (
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/secret"
)

// deliverSecrets makes a rotated credential reach the cluster, though its ClusterResourceSet applies it only once. A set's
// strategy cannot change, so the manifest gets a second set for that payload alone, and keeps it in later revisions.
func deliverSecrets(history plan.History, next *state.Revision) {
	objects := next.Objects()
	stored, attempted, desired := manifest.NewIndex(history.Stored), manifest.NewIndex(history.Attempted), manifest.NewIndex(objects)
	for _, set := range objects {
		for _, payload := range contract.AppliedOnce(set) {
			updater := contract.Updater(set, payload)
			exists := stored[updater.Key()] != nil || attempted[updater.Key()] != nil
			if desired[updater.Key()] == nil && (exists || rotatesSecret(stored[payload], desired[payload])) {
				next.Manifest, desired[updater.Key()] = append(next.Manifest, updater.Object), updater
			}
		}
	}
}

// rotatesSecret reports whether two forms of a payload differ in their secrets. A ConfigMap that changes otherwise may hold
// an add-on that its users have since upgraded by other means.
func rotatesSecret(old, now *manifest.Object) bool {
	if old == nil || now == nil {
		return false
	}
	if now.GroupKind() == kinds.Secret {
		return !maps.Equal(kinds.SecretData(old), kinds.SecretData(now))
	}
	return !slices.Equal(secretsIn(old), secretsIn(now))
}

func secretsIn(configMap *manifest.Object) (found []string) {
	entries, _ := configMap.Object["data"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		found = append(found, secret.In(configMap.Text("data", name))...)
	}
	return found
}
