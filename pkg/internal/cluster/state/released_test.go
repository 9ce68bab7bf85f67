package state

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// storedSecret returns a Secret that a released lcm wrote.
func storedSecret(t *testing.T, name string) *manifest.Object {
	t.Helper()
	data, err := os.ReadFile("../../../../test/compat/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	objects, err := manifest.Parse(name, data, nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

// TestVersion1OpensWhole reads each stored record, and writes back the same bytes.
func TestVersion1OpensWhole(t *testing.T) {
	for file, holds := range map[string]func(*Record) bool{
		"record.v1/cluster.yaml": func(r *Record) bool {
			return r.Values["ACME_ZONES"] == Value{Text: `["a", "b"]`, Structured: true} && r.Pending.Values["ACME_IMAGE"].Text == "image-134" &&
				r.Overlays[0].Single && bytes.Contains(r.Overlays[1].Files["rack.yaml"], []byte("rack: r1"))
		},
		"record.v1/management.yaml": func(r *Record) bool {
			return slices.Equal(r.Readers["infrastructure-acme"], []string{"ACME_TAG", "ACME_TOKEN"}) &&
				r.Values["ACME_TAG"].Text == "v1.0.1" && slices.Equal(r.Overlays[0].Providers, []string{"infrastructure-acme"})
		},
	} {
		secret := storedSecret(t, file)
		record, err := Decode(secret)
		if err != nil || !holds(record) {
			t.Fatalf("%s: got %+v, %v", file, record, err)
		}
		if written := record.Secret("", ""); !reflect.DeepEqual(written.Object["data"], secret.Object["data"]) {
			t.Errorf("%s lost content: %v", file, written.Object["data"])
		}
	}
}
