package manifest

import (
	"fmt"
	"testing"
)

func TestPut(t *testing.T) {
	for spec, want := range map[string]string{
		"null":              "map[a:map[b:X]]",
		"{a: null, c: 1}":   "map[a:map[b:X] c:1]",
		"{a: {b: 1, c: 2}}": "map[a:map[b:X c:2]]",
	} {
		object := withFields(t, "spec: "+spec)
		object.Put("X", "spec", "a", "b")
		if got := fmt.Sprint(object.Object["spec"]); got != want {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestTextAndMaps(t *testing.T) {
	object := withFields(t, "count: 3, list: [text, {name: a}, null, {name: b}]")
	maps := object.Maps("list")
	if len(maps) != 2 || object.Maps("count") != nil || object.Text("count") != "" || object.Text("absent", "a") != "" {
		t.Fatalf("got the maps %v", maps)
	}
	maps[1]["name"] = "changed"
	if got := object.Text("list", "3", "name"); got != "changed" {
		t.Errorf("the maps are copies: got %q", got)
	}
}

func TestCopyIsDeepAndHasNoOrigin(t *testing.T) {
	object := withFields(t, "list: [{name: a}]")
	copied := object.Copy()
	copied.Maps("list")[0]["name"] = "b"
	if object.Text("list", "0", "name") != "a" || copied.File != "" || copied.Node != nil || (*Object)(nil).Copy() != nil {
		t.Errorf("the object is %v, and its copy is from %q", object.Object, copied.File)
	}
}

func TestIndex(t *testing.T) {
	const first = "{apiVersion: x.io/v1, kind: A, metadata: {name: a, namespace: one}}\n---\n"
	for second, isSame := range map[string]bool{
		"{apiVersion: x.io/v2, kind: A, metadata: {name: a, namespace: one}}": true,
		"{apiVersion: y.io/v1, kind: A, metadata: {name: a, namespace: one}}": false,
		"{apiVersion: x.io/v1, kind: B, metadata: {name: a, namespace: one}}": false,
		"{apiVersion: x.io/v1, kind: A, metadata: {name: b, namespace: one}}": false,
		"{apiVersion: x.io/v1, kind: A, metadata: {name: a, namespace: two}}": false,
	} {
		objects := parse(t, first+second)
		if got := NewIndex(objects)[objects[0].Key()] == objects[1]; got != isSame {
			t.Errorf("%s takes the first one's place: got %t", second, got)
		}
	}
}
