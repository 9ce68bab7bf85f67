package yamldoc

import (
	"reflect"
	"testing"
	"unicode/utf8"

	kyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// FuzzEncode: Kubernetes' own parser reads back any text as it was, as a key, a value and an item.
func FuzzEncode(f *testing.F) {
	for _, text := range []string{
		"", "no", "1.30", "a: b", " a\n", "a\n\n", "a \nb", "- a", "#", "a\tb", "\u2028", "<<", "2001-01-01", "---", "a\n---\nb",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		want := map[string]any{"k": text, text: []any{text, []any{text}, map[string]any{text: text}}}
		written, err := Encode(want)
		if err != nil {
			t.Fatal(err)
		}
		var got map[string]any
		if err := kyaml.Unmarshal(written, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %q: %v\n%s", want, got, err, written)
		}
	})
}
