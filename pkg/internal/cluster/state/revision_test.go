package state

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/yttplan"
)

func TestOverlaysWith(t *testing.T) {
	for _, c := range []struct{ stored, given, remove, want string }{
		{"a=X b=Y", "a=Z c=W", "", "a=Z b=Y c=W"},
		{"a=X b=Y", "moved=X", "", "moved=X b=Y"},
		{"old/a=X b=Y", "new/a=Z", "", "new/a=Z b=Y"},
		{"old/a=X", "new/a=Z old/a=X", "", "old/a=X new/a=Z"},
		{"old/a=X b=Y", "", "a", "b=Y"},
		{"old/a=X new/a=Y", "", "a", "refused"},
		{"a=X", "", "b", "refused"},
	} {
		var given []*yttplan.Overlay
		for _, overlay := range overlaysOf(c.given) {
			given = append(given, overlay.Open())
		}
		merged, err := (&Revision{Overlays: overlaysOf(c.stored)}).OverlaysWith(given, strings.Fields(c.remove), &message.Notifier{})
		var got []string
		for _, overlay := range merged {
			copied, _ := copyOf(overlay) // its files are in memory
			got = append(got, overlay.Path+"="+string(copied.Files["file"]))
		}
		if err != nil {
			got = []string{"refused"}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestSecrets(t *testing.T) {
	revision := Revision{
		Values: map[string]Value{
			"CLUSTER_NAME": {Text: "demo"}, "REGION": {Text: "north"}, "ACME_PASSWORD": {Text: "by-name"}, "CLOUDS": {Text: "in-a-secret"},
			"USERS": {Text: `[{"name": "a", "password": "by-key"}]`, Structured: true},
		},
		Manifest: []map[string]any{
			{"apiVersion": "v1", "kind": "Secret", "stringData": map[string]any{"clouds": "in-a-secret", "name": "demo"}},
		},
	}
	if got := slices.Sorted(maps.Keys(revision.Secrets())); !slices.Equal(got, []string{"ACME_PASSWORD", "CLOUDS", "USERS"}) {
		t.Errorf("got %v", got)
	}
}
