package generate

import (
	"slices"
	"testing"
)

func TestCompare(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name          string
		before, after facts
		want          []Change
	}{
		{"equal", facts{{"version", ""}: "v1"}, facts{{"version", ""}: "v1"}, nil},
		{"changed", facts{{"version", ""}: "v1"}, facts{{"version", ""}: "v2"}, []Change{{"acme", "version", "changed", "", "v1", "v2"}}},
		{"added without a description", nil, facts{{"provider", ""}: ""}, []Change{{"acme", "provider", "added", "", "", ""}}},
		{"dropped", facts{{"variable", "A"}: "required"}, nil, []Change{{"acme", "variable", "dropped", "A", "required", ""}}},
		{"ordered by subject, then name", facts{{"crd", "a"}: "", {"plan", "prod"}: ""}, facts{{"plan", "dev"}: ""}, []Change{
			{"acme", "plan", "added", "dev", "", ""}, {"acme", "plan", "dropped", "prod", "", ""}, {"acme", "crd", "dropped", "a", "", ""},
		}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if got := compare("acme", test.before, test.after); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
