package images

import (
	"path"
	"strings"
	"testing"
)

// FuzzRenameText: renaming changes the images in a text, and nothing else.
func FuzzRenameText(f *testing.F) {
	f.Add("--image=a.example/b:v1 c.example:5000/d@sha256:0 x")
	f.Add("spec:\n  containers:\n  - image: \"b:1\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		const mark = "\x00\x01"
		renamed := renameText(text, func(image string) string {
			if repository, version := Split(image); !strings.HasSuffix(repository+version, path.Base(image)) {
				t.Errorf("%q splits into %q and %q", image, repository, version)
			}
			return mark + image
		})
		if !strings.Contains(text, "\x00") && strings.ReplaceAll(renamed, mark, "") != text {
			t.Fatalf("%q became %q", text, renamed)
		}
	})
}
