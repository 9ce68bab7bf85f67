package state

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// An Entry is a live object that lcm applied. Its name differs from the manifest's if it is a successor.
type Entry struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// UID is empty until the object exists, and in the records of releases that stored none.
	UID types.UID `json:"uid,omitempty"`
	// Superseded marks a template or class that is deleted once no machine needs it.
	Superseded bool `json:"superseded,omitempty"`
}

// EntryOf returns the entry of an object.
func EntryOf(object *manifest.Object) Entry {
	return Entry{
		APIVersion: object.GetAPIVersion(), Kind: object.GetKind(),
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
}

// Key returns what identifies the entry's object.
func (e Entry) Key() manifest.Key {
	return manifest.Key{GroupKind: schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).GroupKind(), Namespace: e.Namespace, Name: e.Name}
}

// Owns reports whether the live object of the entry's name is lcm's to delete. It is not if someone has deleted it
// and made another or has taken all its fields, or if it was there before and needed no write. An adopted template gets no
// write before its successor.
func (e Entry) Owns(live *manifest.Object) bool {
	if e.UID == "" {
		return kube.Owned(live)
	}
	return e.UID == live.GetUID() && (kube.Owned(live) || e.Superseded)
}

// InventoryOn returns the inventory as it holds for the live Cluster, which may be nil. A move or a restore gives
// every object a new UID, the Cluster too, so the stored ones then say nothing.
func (c Cluster) InventoryOn(cluster *manifest.Object) []Entry {
	inventory := slices.Clone(c.Inventory)
	wasMoved := cluster != nil && slices.ContainsFunc(inventory, func(entry Entry) bool {
		return entry.Key() == cluster.Key() && entry.UID != "" && entry.UID != cluster.GetUID()
	})
	for i := range inventory {
		if wasMoved {
			inventory[i].UID = ""
		}
	}
	return inventory
}

// Uses returns the objects that the cluster's manifests hold, and that no successor has replaced. The inventory
// alone would also list what has left them and waits for its last user.
func (c Cluster) Uses() map[manifest.Key]bool {
	uses := map[manifest.Key]bool{}
	for _, object := range slices.Concat(c.Applied.Objects(), c.Pending.Objects()) {
		uses[object.Key()] = true
	}
	for _, entry := range c.Inventory {
		if entry.Superseded {
			delete(uses, entry.Key())
		}
	}
	return uses
}
