package yamldoc

import (
	"reflect"
	"testing"
)

func TestSplit(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		source string
		want   []Chunk
	}{
		"empty":             {"", []Chunk{{"", 0}}},
		"leading marker":    {"---\na: 1\n", []Chunk{{"---\na: 1\n", 0}}},
		"offsets add up":    {"a\n\n---\nb\n--- c\n", []Chunk{{"a\n\n", 0}, {"---\nb\n", 2}, {"--- c\n", 4}}},
		"marker at the end": {"a\n---", []Chunk{{"a\n", 0}, {"---", 1}}},
		"longer dashes":     {"a\n----\n", []Chunk{{"a\n----\n", 0}}},
		"indented marker":   {"a: |\n  ---\n", []Chunk{{"a: |\n  ---\n", 0}}},
		"directive":         {"%YAML 1.1\n---\na\n", []Chunk{{"%YAML 1.1\n---\na\n", 0}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := Split(tc.source); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
