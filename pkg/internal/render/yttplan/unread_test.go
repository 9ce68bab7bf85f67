package yttplan

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

func TestUnreadData(t *testing.T) {
	t.Parallel()
	const load = "#@ load(\"@ytt:data\", \"data\")\n"
	for name, tc := range map[string]struct{ template, want string }{
		"nothing is read":   {"kind: credentials", "lib/run.sh plans/p/credentials"},
		"read by name":      {load + `a: #@ data.read("/lib/run.sh")`, "plans/p/credentials"},
		"both are read":     {load + `a: #@ data.read( 'credentials' ) + data.read("lib/run.sh")`, ""},
		"a computed name":   {load + `a: #@ data.read("lib/" + name)`, ""},
		"a script's own":    {"a: print(sys.stdin.read())", "lib/run.sh plans/p/credentials"},
		"lcm's own listing": {load + `a: #@ data.read("/lcm-manifest.json")`, "lib/run.sh plans/p/credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files := fileset.Set{
				"plans/p/a.yaml":      fileset.Bytes([]byte(tc.template)),
				"plans/p/object.json": fileset.Bytes([]byte(`{"apiVersion": "v1"}`)),
			}
			for _, name := range []string{"plans/p/credentials", "lib/run.sh", "lib/a.star", "lib/b.lib.txt", "lib/_ytt_lib/c/d.txt", "e"} {
				files[name] = fileset.Bytes(nil)
			}
			if got := strings.Join(UnreadData(files), " "); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
