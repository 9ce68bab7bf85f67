package envsubst

import (
	"testing"
	"unicode/utf8"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

const fuzzHeader = "apiVersion: v1\nkind: ConfigMap\ndata:\n"

func renderWith(body, value string) ([]*manifest.Object, error) {
	template, err := Parse("fuzz.yaml", []byte(fuzzHeader+body))
	if err != nil {
		return nil, err
	}
	return template.Render(Inputs{Find: kinds.NoCRDs, Notify: new(message.Notifier), Lookup: func(name string) (values.Value, bool) {
		return values.Value{Key: name, Text: value}, name == "A"
	}})
}

// FuzzTemplate: any template renders to objects that can be written and read again, or is refused.
func FuzzTemplate(f *testing.F) {
	for _, body := range []string{
		"  a: ${A}", "  a: \"${B:=${A%.*}}\"", "  a: [${A}]\n${A/#x/b: x}",
		"  a: |\n    b: \"${ A }\" $$\n  c: '${A:0:2}' # ${C}", "  ${A}: ${A#v}\n---\n",
	} {
		f.Add(body, "x.y")
	}
	f.Fuzz(func(t *testing.T, body, value string) {
		if !utf8.ValidString(body) || !utf8.ValidString(value) {
			return
		}
		objects, err := renderWith(body, value)
		if err != nil {
			return
		}
		written, err := manifest.Encode(objects)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := manifest.Parse("out.yaml", written, nil); err != nil || len(again) != len(objects) {
			t.Fatalf("%d objects became %d: %v\n%s", len(objects), len(again), err, written)
		}
	})
}

// FuzzValue: a value in quotes arrives as typed, and adds no key.
func FuzzValue(f *testing.F) {
	f.Add("a\"b\n  c: ${A} #'")
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) {
			return
		}
		objects, err := renderWith("  a: \"<${A}>\"\n  b: '${A}'\n", value)
		if err != nil {
			t.Fatal(err)
		}
		if data := objects[0].Object["data"].(map[string]any); len(data) != 2 || data["a"] != "<"+value+">" || data["b"] != value {
			t.Fatalf("%q became %q", value, data)
		}
	})
}
