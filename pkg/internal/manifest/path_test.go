package manifest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func tree() map[string]any {
	return map[string]any{"list": []any{"a", map[string]any{"b": 1}, "c"}, "map": map[string]any{"0": "zero"}}
}

func TestPathIn(t *testing.T) {
	for path, want := range map[string]any{
		"list/0": "a", "list/1/b": 1, "map/0": "zero",
		"absent": nil, "absent/a": nil, "list/3": nil, "list/-1": nil, "list/b": nil, "list/0/a": nil,
	} {
		if got := Path(strings.Split(path, "/")).In(tree()); got != want {
			t.Errorf("%s: got %v, want %v", path, got, want)
		}
	}
}

func TestPathSetAndDelete(t *testing.T) {
	for _, c := range []struct {
		path         Path
		set, deleted string
	}{
		{Path{"map"}, "map[list:[a map[b:1] c] map:X]", "map[list:[a map[b:1] c]]"},
		{Path{"map", "0"}, "map[list:[a map[b:1] c] map:map[0:X]]", "map[list:[a map[b:1] c] map:map[]]"},
		{Path{"list", "1"}, "map[list:[a X c] map:map[0:zero]]", "map[list:[a c] map:map[0:zero]]"},
		{Path{"list", "1", "b"}, "map[list:[a map[b:X] c] map:map[0:zero]]", "map[list:[a map[] c] map:map[0:zero]]"},
	} {
		set, deleted := tree(), tree()
		c.path.Set(set, "X")
		c.path.Delete(deleted)
		if fmt.Sprint(set) != c.set || fmt.Sprint(deleted) != c.deleted {
			t.Errorf("%s: Set gives %v, and Delete %v", c.path, set, deleted)
		}
	}
}

func TestPathWithin(t *testing.T) {
	for _, c := range []struct {
		other Path
		want  bool
	}{{nil, true}, {Path{"a"}, true}, {Path{"a", "bc"}, true}, {Path{"a", "b"}, false}, {Path{"a", "bc", "d"}, false}} {
		if got := (Path{"a", "bc"}).Within(c.other); got != c.want {
			t.Errorf("a.bc is within %s: got %t", c.other, got)
		}
	}
}

func TestPathWithSharesNothing(t *testing.T) {
	parent := append(make(Path, 0, 4), "a")
	if first, second := parent.With("b"), parent.With("c"); first.String() != "a.b" || second.String() != "a.c" {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestWalkHasAFixedOrder(t *testing.T) {
	var got []string
	Walk(map[string]any{"z": 1, "list": tree()["list"]}, func(path Path, _ any) { got = append(got, path.String()) })
	if want := []string{"", "list", "list[0]", "list[1]", "list[1].b", "list[2]", "z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
