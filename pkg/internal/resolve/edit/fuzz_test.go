package edit

import (
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
)

// FuzzPut: an edit of any BOM that loads adds its entry and loses no other, or gives a result that
// does not load and so is never saved.
func FuzzPut(f *testing.F) {
	f.Add([]byte("apiVersion: lcm/v1\nkind: BOM\n\nspec: # a comment\n  include: [builtin]\n" +
		"  providers:\n  - {name: addon-a, version: v1.0.0, source: a}\n"))
	f.Add([]byte(`{"apiVersion": "lcm/v1", "kind": "BOM", "spec": {"providers": null}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("bom.yaml", data)
		if err != nil {
			return
		}
		added := bom.Entry{Name: "addon-added", Version: "v1.0.0", Source: "added"}
		file.Put(added)
		edited, err := file.Bytes()
		if err != nil {
			return
		}
		after, err := bom.Parse("bom.yaml", edited)
		for _, entry := range append(file.BOM.Spec.Providers, added) {
			if err == nil && !slices.ContainsFunc(after.Spec.Providers, func(other bom.Entry) bool { return other.Name == entry.Name }) {
				t.Fatalf("%s is lost:\n%s", entry.Name, edited)
			}
		}
	})
}
