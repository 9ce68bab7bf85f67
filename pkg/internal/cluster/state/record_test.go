package state

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

// overlaysOf parses overlays that are each PATH=CONTENT.
func overlaysOf(list string) (overlays []Overlay) {
	for item := range strings.FieldsSeq(list) {
		path, content, _ := strings.Cut(item, "=")
		overlays = append(overlays, Overlay{Path: path, Files: map[string][]byte{"file": []byte(content)}})
	}
	return overlays
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ kept, given, want string }{
		{"a=X b=Y", "a=Z c=W", "a=Z b=Y c=W"},
		{"a=X b=Y", "moved=X", "moved=X b=Y"},
		{"a=X b=Y", "b=X", "a=X b=X"},
		{"a=X", "b=X a=Y", "a=Y b=X"},
	} {
		var given []*yttplan.Overlay
		for _, overlay := range overlaysOf(c.given) {
			given = append(given, overlay.Open())
		}
		merged, err := (&Record{Overlays: overlaysOf(c.kept)}).Merge(given)
		var got []string
		for _, overlay := range merged {
			got = append(got, overlay.Path+"="+string(overlay.Files["file"]))
		}
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
