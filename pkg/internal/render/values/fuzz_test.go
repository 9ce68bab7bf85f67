package values

import "testing"

// FuzzParseFile: a list or map that a file holds can be read again from the value's text.
func FuzzParseFile(f *testing.F) {
	f.Add([]byte("A: 1.30\nb: [no, {c: &x 'd'}]\nC: *x\n<<: {D: {e: ~}}\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		layer, err := ParseFile("values.yaml", data)
		for name, value := range layer {
			if err == nil && value != nil && value.Structured && AsYAML(value.Text) == nil {
				t.Fatalf("%s became %q", name, value.Text)
			}
		}
	})
}
