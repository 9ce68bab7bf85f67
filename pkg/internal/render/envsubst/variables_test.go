package envsubst

import (
	"reflect"
	"testing"
)

func TestVariables(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		source string
		want   []Variable
	}{
		"sorted":                   {"a: ${B}${A}", []Variable{{Name: "A", Required: true}, {Name: "B", Required: true}}},
		"first occurrence decides": {"a: ${A:=d}${A}", []Variable{{Name: "A", Default: "d"}}},
		"empty default":            {"a: ${A:=}", []Variable{{Name: "A", Required: true}}},
		"hint beats a default":     {"a: ${A:=d}${A:?why}", []Variable{{Name: "A", Required: true, Hint: "why"}}},
		"nested":                   {"a: ${A:=${B}}", []Variable{{Name: "A", Default: "${B}"}, {Name: "B"}}},
		"replacement":              {"a: ${A/x/y}", []Variable{{Name: "A"}}},
		"comment":                  {"a: b # ${A} ${", nil},
		"hash in a string":         {"a: '# ${A}'", []Variable{{Name: "A", Required: true}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			template, err := Parse("f", []byte(tc.source))
			if err != nil {
				t.Fatal(err)
			}
			got := template.Variables()
			for i := range got {
				got[i].withDefault = nil
			}
			if !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
