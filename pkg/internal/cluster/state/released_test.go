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
	if got := outline(t, play(t, record, "", "a")); got != "1 2 3a" {
		t.Errorf("the history is %s", got)
	}
	for revision, from := range map[*Revision]*Record{record.Applied: old, record.Pending: old.Pending} {
		if !reflect.DeepEqual(revision.Values, from.Values) || !reflect.DeepEqual(revision.Overlays, from.Overlays) {
			t.Errorf("%+v became %+v", from, revision)
		}
	}
}

// unpacked returns the JSON in a record's Secret.
func unpacked(t *testing.T, secret *manifest.Object, key string) (content map[string]any) {
	t.Helper()
	if err := Unpack(bytes.NewReader(entry(secret, key)), MaxSize, &content); err != nil {
		t.Fatal(err)
	}
	return content
}

// TestVersion2Migrates reads a stored record, and wants all of its JSON in what it writes back, and its revisions in a later history.
func TestVersion2Migrates(t *testing.T) {
	secret := storedSecret(t, "record.v2/cluster.yaml")
	record, err := decodeAll([]*manifest.Object{secret})
	if err != nil || len(record.Applied.Bundles) == 0 || len(record.Pending.Objects()) == 0 || len(record.Inventory) == 0 {
		t.Fatalf("got %+v, %v", record, err)
	}
	written := unpacked(t, record.Secrets("", "")[0], dataKey)
	for _, revision := range []string{"applied", "pending"} {
		manifest.Path{revision, "note"}.Delete(written)
	}
	if !reflect.DeepEqual(written, unpacked(t, secret, v2Key)) {
		t.Errorf("the record lost content: %v", written)
	}
	all, err := play(t, record, "", "a").Revisions()
	if err != nil || len(all) != 3 || !all[0].Equal(record.Applied) || !all[1].Equal(record.Pending) {
		t.Errorf("got %+v, %v", all, err)
	}
}

// TestVersion3OpensWhole reads a stored record with a history, and wants all of its JSON in what it writes back.
func TestVersion3OpensWhole(t *testing.T) {
	secret := storedSecret(t, "record.v3/cluster.yaml")
	record, err := decodeAll([]*manifest.Object{secret})
	if err != nil {
		t.Fatal(err)
	}
	all, err := record.Revisions()
	if err != nil || len(all) != 4 || len(all[0].Copies) == 0 || !all[0].Note.Finished || all[3].Note.RollbackTo != 1 {
		t.Errorf("got %+v, %v", all, err)
	}
	if written := unpacked(t, record.Secrets("", "")[0], dataKey); !reflect.DeepEqual(written, unpacked(t, secret, dataKey)) {
		t.Errorf("the record lost content: %v", written)
	}
}
