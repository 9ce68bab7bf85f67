package validate

import (
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	content := map[string]any{
		"labels": map[string]any{"acme": "x", "acme.example/tier": "y"},
		"items":  []any{map[string]any{"name": "first"}, map[string]any{"name": "second", "value": "z"}},
	}
	tests := []struct {
		name, field string
		want        manifest.Path
		found       bool
	}{
		{"root", "", nil, true},
		{"longest key wins", "labels.acme.example/tier", manifest.Path{"labels", "acme.example/tier"}, true},
		{"key in brackets", "labels[acme.example/tier]", manifest.Path{"labels", "acme.example/tier"}, true},
		{"item by index", "items[1].value", manifest.Path{"items", "1", "value"}, true},
		{"item by name", "items[second].value", manifest.Path{"items", "1", "value"}, true},
		{"missing field adds one step", "items[0].value.deep", manifest.Path{"items", "0", "value"}, false},
		{"index out of range", "items[2].name", manifest.Path{"items", "[2]"}, false},
		{"a key's prefix is no match", "labelsX", manifest.Path{"labelsX"}, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			got, found := resolve(content, test.field)
			if !slices.Equal(got, test.want) || found != test.found {
				t.Errorf("got %q, %t; want %q, %t", []string(got), found, []string(test.want), test.found)
			}
		})
	}
}
