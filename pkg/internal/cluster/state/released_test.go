package state

import (
	"bytes"
	"compress/gzip"
	"io"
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
			return r.Values["ACME_ZONES"] == Value{Text: `["a", "b"]`, Structured: true} &&
				r.Pending.Values["ACME_IMAGE"].Text == "image-134" &&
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

func TestVersion1Migrates(t *testing.T) {
	secret := storedSecret(t, "record.v1/cluster.yaml")
	old, _ := Decode(secret) // TestVersion1OpensWhole judges it
	record, err := decodeAll([]*manifest.Object{secret})
	if err == nil {
		record, err = decodeAll(record.Secrets("team", "demo"))
	}
	if err != nil {
		t.Fatal(err)
	}
	for revision, from := range map[*Revision]*Record{record.Applied: old, record.Pending: old.Pending} {
		if !reflect.DeepEqual(revision.Values, from.Values) || !reflect.DeepEqual(revision.Overlays, from.Overlays) {
			t.Errorf("%+v became %+v", from, revision)
		}
	}
}

// TestVersion2OpensWhole reads a stored record, and wants all of its JSON in what it writes back.
func TestVersion2OpensWhole(t *testing.T) {
	secret := storedSecret(t, "record.v2/cluster.yaml")
	record, err := decodeAll([]*manifest.Object{secret})
	if err != nil || len(record.Applied.Bundles) == 0 || len(record.Pending.Objects()) == 0 || len(record.Inventory) == 0 {
		t.Fatalf("got %+v, %v", record, err)
	}
	unpack := func(secret *manifest.Object) string {
		reader, err := gzip.NewReader(bytes.NewReader(entry(secret, dataKey)))
		if err != nil {
			t.Fatal(err)
		}
		data, _ := io.ReadAll(reader) // a part of it would differ
		return string(data)
	}
	if written := unpack(record.Secrets("", "")[0]); written != unpack(secret) {
		t.Errorf("the record lost content: %s", written)
	}
}
