package state

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// objectOf returns a Cluster, or an object of one of Kubernetes' own kinds.
func objectOf(kind, name string, uid types.UID) *manifest.Object {
	object := manifest.New(map[string]any{"apiVersion": "v1", "kind": kind})
	if kind == kinds.Cluster.Kind {
		object.SetGroupVersionKind(kinds.Cluster.WithVersion("v1beta2"))
	}
	object.SetNamespace("team")
	object.SetName(name)
	object.SetUID(uid)
	return object
}

func TestInventoryOn(t *testing.T) {
	stored := Cluster{
		Applied:   new(Revision),
		Inventory: []Entry{EntryOf(objectOf("Cluster", "demo", "first")), EntryOf(objectOf("Secret", "a", "secret"))},
	}
	record, err := decodeAll(stored.Secrets("team", "demo"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name    string
		cluster *manifest.Object
		want    types.UID
	}{
		{"the same Cluster", objectOf("Cluster", "demo", "first"), "secret"},
		{"a moved one", objectOf("Cluster", "demo", "second"), ""},
		{"a deleted one", nil, "secret"},
	} {
		if got := record.InventoryOn(c.cluster); got[1].UID != c.want || !reflect.DeepEqual(record.Inventory, stored.Inventory) {
			t.Errorf("%s: got %v, and the record has %v", c.name, got, record.Inventory)
		}
	}
}

func TestUses(t *testing.T) {
	applied, pending := objectOf("Secret", "applied", ""), objectOf("Secret", "pending", "")
	replaced, left := objectOf("Secret", "replaced", ""), objectOf("Secret", "left", "")
	record := Cluster{
		Applied:   &Revision{Manifest: contents([]*manifest.Object{applied, replaced})},
		Pending:   &Revision{Manifest: contents([]*manifest.Object{pending})},
		Inventory: []Entry{EntryOf(replaced), EntryOf(applied), EntryOf(left)},
	}
	record.Inventory[0].Superseded = true
	if got := record.Uses(); !reflect.DeepEqual(got, map[manifest.Key]bool{applied.Key(): true, pending.Key(): true}) {
		t.Errorf("got %v", got)
	}
}
