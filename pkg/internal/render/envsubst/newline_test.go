package envsubst

import "testing"

func TestLastLineIsEnded(t *testing.T) {
	for ending, want := range map[string]string{"|\n  x": "x\n", "|\n  x\n": "x\n", "|-\n  x": "x"} {
		template, err := Parse("f", []byte("apiVersion: v1\nkind: A\ntext: "+ending))
		if err != nil {
			t.Fatal(err)
		}
		objects, err := template.RenderWithPlaceholders(nil)
		if err != nil || objects[0].Text("text") != want {
			t.Errorf("%q: got %v, %v", ending, objects, err)
		}
	}
}
