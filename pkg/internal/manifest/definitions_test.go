package manifest

import (
	"strings"
	"testing"
)

func TestDefinitions(t *testing.T) {
	object := func(metadata, spec string) string {
		return "---\n{apiVersion: v1, kind: A, metadata: {" + metadata + "}, spec: {" + spec + "}}\n"
	}
	for _, c := range []struct {
		name, first, second string
		conflicts           int
	}{
		{"the same in another order", object("name: a", "x: 1, z: 2"), object("name: a", "z: 2, x: 1"), 0},
		{"other content", object("name: a", "x: 1"), object("name: a", "x: 2"), 1},
		{"another type", object("name: a", "x: 1"), object("name: a", `x: "1"`), 1},
		{"another namespace", object("name: a", "x: 1"), object("name: a, namespace: b", "x: 2"), 0},
		{"no name", object("generateName: a", "x: 1"), object("generateName: a", "x: 2"), 0},
		{"the later of two counts", object("name: a", "x: 1") + object("name: a", "x: 2"), object("name: a", "x: 2"), 0},
		{"all are reported", object("name: a", "") + object("name: b", ""), object("name: a", "x: 1") + object("name: b", "x: 1"), 2},
	} {
		definitions := Definitions{}
		if err := definitions.Add("one", Sums(parse(t, c.first))); err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		conflicts := 0
		if err := definitions.Add("two", Sums(parse(t, c.second))); err != nil {
			conflicts = strings.Count(err.Error(), "the clusters one and two define A/")
		}
		if conflicts != c.conflicts {
			t.Errorf("%s: got %d conflicts, want %d", c.name, conflicts, c.conflicts)
		}
	}
}
