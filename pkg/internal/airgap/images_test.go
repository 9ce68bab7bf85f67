package airgap

import (
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/capi-lcm/lcm/pkg/internal/fetch"
	"github.com/capi-lcm/lcm/pkg/internal/fetch/config"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func TestImageRenamer(t *testing.T) {
	t.Parallel()
	const image = "acme.example/a:v1"
	mirror := func(from, to string) []config.Mirror { return []config.Mirror{{From: from, To: to}} }
	other := []*fetch.Copy{{Index: fetch.Index{Images: map[string]digest.Digest{"acme.example/b:v1": digest.FromString("b")}}}}
	for name, test := range map[string]struct {
		copies  []*fetch.Copy
		mirrors []config.Mirror
		// want is "" where there is no renamer.
		want        string
		wantWarning bool
	}{
		"neither copies nor mirrors": {},
		"a copy without images":      {copies: []*fetch.Copy{{}}},
		"a mirror":                   {mirrors: mirror("acme.example", "near.example/acme"), want: "near.example/acme/a:v1"},
		"another host's mirror":      {mirrors: mirror("acme.ex", "near.example"), want: image},
		"a mirror of sources only":   {mirrors: mirror("oci://acme.example", "oci://near.example"), want: image},
		"absent from the copy":       {copies: other, want: image, wantWarning: true},
		"absent, but mirrored":       {copies: other, mirrors: mirror("acme.example", "near.example"), want: "near.example/a:v1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, warned := "", false
			notifier := &message.Notifier{OnWarning: func(text string) {
				warned = strings.Contains(text, "does not hold the container image")
			}}
			if rename := ImageRenamer(&resolve.BOM{Copies: test.copies}, &config.Config{Mirrors: test.mirrors}, notifier); rename != nil {
				got = rename(image)
			}
			if got != test.want || warned != test.wantWarning {
				t.Errorf("got %q, warned %t; want %q, warned %t", got, warned, test.want, test.wantWarning)
			}
		})
	}
}
