package management

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
)

func TestSameInputs(t *testing.T) {
	t.Parallel()
	record := func() *state.Record {
		return &state.Record{
			Values:    map[string]state.Value{"A": {Text: "a"}, "B": {Text: "b"}},
			Readers:   map[string][]string{"mine": {"A"}, "other": {"B"}},
			Providers: map[string]state.Provider{"mine": {Bundles: map[string]string{"mine": "v1.0.0"}}},
			Overlays:  []state.Overlay{{Providers: []string{"mine"}, Files: map[string][]byte{"file": nil}}},
		}
	}
	tests := []struct {
		name   string
		change func(*state.Record)
		want   bool
	}{
		{"another's value", func(r *state.Record) { r.Values["B"] = state.Value{} }, true},
		{"another is deleted", func(r *state.Record) { forget(r, []string{"other"}) }, true},
		{"its value", func(r *state.Record) { r.Values["A"] = state.Value{} }, false},
		{"its overlay", func(r *state.Record) { r.Overlays[0].Files["file"] = []byte("x") }, false},
		{"its version", func(r *state.Record) { r.Providers["mine"].Bundles["mine"] = "v1.1.0" }, false},
		{"it is deleted", func(r *state.Record) { forget(r, []string{"mine"}) }, false},
	}
	for _, test := range tests {
		changed := record()
		test.change(changed)
		if got := sameInputs(record(), changed, "mine"); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}
