package manifest

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// parse returns the objects of a stream that must be valid.
func parse(t *testing.T, text string) []*Object {
	t.Helper()
	objects, err := Parse("f", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// withFields returns an object of the kind A with more fields, which are in YAML's flow style.
func withFields(t *testing.T, fields string) *Object {
	t.Helper()
	return parse(t, "{apiVersion: v1, kind: A, "+fields+"}")[0]
}

func TestParse(t *testing.T) {
	const a, b = "{apiVersion: v1, kind: A, metadata: {name: a}}", "{apiVersion: v1, kind: B, metadata: {name: b}}"
	list := func(kind, items string) string { return "{apiVersion: v1, kind: " + kind + ", items: [" + items + "]}" }
	for _, c := range []struct{ name, text, want, wantErr string }{
		{name: "nothing", text: "# a comment\n", want: "[]"},
		{name: "empty documents", text: "---\n" + a + "\n---\n---\n" + b, want: "[A/a B/b]"},
		{name: "JSON", text: `{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}}`, want: "[A/a]"},
		{name: "nested lists", text: list("List", a+", "+list("BList", b)), want: "[A/a B/b]"},
		{name: "an empty list", text: list("List", ""), want: "[]"},
		{name: "items of another kind", text: list("Cart", a), want: "[Cart/]"},
		{name: "a List without items", text: "{apiVersion: v1, kind: AllowList}", want: "[AllowList/]"},
		{name: "no kind", text: a + "\n---\n{apiVersion: v1}", wantErr: "f:3: not a Kubernetes object"},
		{name: "no map", text: "- a", wantErr: "f:1: not a Kubernetes object"},
		{name: "a bad item", text: list("List", a+", 3"), wantErr: "f:1: not a Kubernetes object"},
		{name: "no YAML", text: "a: [", wantErr: "f:"},
	} {
		objects, err := Parse("f", []byte(c.text), nil)
		if c.wantErr != "" && (err == nil || !strings.HasPrefix(err.Error(), c.wantErr)) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.wantErr)
		}
		if c.wantErr == "" && (err != nil || fmt.Sprint(objects) != c.want) {
			t.Errorf("%s: got %v, %v, want %s", c.name, objects, err, c.want)
		}
	}
}

func TestParseKeepsPlaces(t *testing.T) {
	var repeated []int
	objects, err := Parse("f", []byte("# note\napiVersion: v1\nkind: A\nx: 1\nx: 2\n"), func(key *yaml.Node) {
		repeated = append(repeated, key.Line)
	})
	if err != nil {
		t.Fatal(err)
	}
	if object := objects[0]; object.File != "f" || object.Node.Line != 2 || object.Object["x"] != int64(2) || len(repeated) != 1 {
		t.Errorf("got %v at %s:%d, with repeated keys on the lines %v", object.Object, object.File, object.Node.Line, repeated)
	}
}

func TestEncodeKeepsOrderAndTypes(t *testing.T) {
	objects := parse(t, `{kind: B, apiVersion: v1, text: ["1.30", "no", "", "a\n---\nb"], other: [3, true, null]}
---
{kind: A, apiVersion: v1}`)
	data, err := Encode(objects)
	if err != nil || !strings.HasSuffix(string(data), "---\napiVersion: v1\nkind: A\n") {
		t.Fatalf("got %s, %v", data, err)
	}
	again := parse(t, string(data))
	if len(again) != 2 || fmt.Sprintf("%#v", again[0].Object) != fmt.Sprintf("%#v", objects[0].Object) {
		t.Errorf("the stream reads differently:\n%s", data)
	}
}
