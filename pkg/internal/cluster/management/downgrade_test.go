package management

import (
	"errors"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func TestCheckDowngrades(t *testing.T) {
	t.Parallel()
	const older = "cluster-api: the cluster has v1.2.0, and the BOM's v1.1.0 would be a downgrade"
	tests := []struct{ name, installed, recorded, bom, want string }{
		{"not installed", "", "cluster-api=v1.2.0 overlay-a=v1.0.0", "cluster-api=v1.1.0", ""},
		{"newer", "v1.1.0", "cluster-api=v1.1.0 overlay-a=v1.0.0", "cluster-api=v1.2.0 overlay-a=v1.1.0", ""},
		{"older, with no record", "v1.2.0", "", "cluster-api=v1.1.0", older},
		{"after an unfinished upgrade", "v1.1.0", "cluster-api=v1.2.0", "cluster-api=v1.1.0", older},
		{"after an upgrade by clusterctl", "v1.2.0", "cluster-api=v1.1.0", "cluster-api=v1.1.0", older},
		{"unreadable version", "nightly", "", "cluster-api=v1.1.0", ""},
		{"older overlay", "v1.1.0", "overlay-a=v2.0.0", "cluster-api=v1.1.0 overlay-a=v1.0.0",
			"cluster-api: it was made with overlay-a v2.0.0, and the BOM's v1.0.0 would be a downgrade"},
		{"missing overlay", "v1.1.0", "overlay-a=v2.0.0", "cluster-api=v1.1.0",
			"cluster-api: it was made with overlay-a v2.0.0, which the BOM lacks"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			cluster, list, bundles := &Cluster{}, &resolve.BOM{}, map[string]string{}
			if test.installed != "" {
				cluster.Providers = []Installed{{Name: "cluster-api", Version: test.installed}}
			}
			for pair := range strings.FieldsSeq(test.recorded) {
				name, version, _ := strings.Cut(pair, "=")
				bundles[name] = version
			}
			for pair := range strings.FieldsSeq(test.bom) {
				name, version, _ := strings.Cut(pair, "=")
				list.Providers = append(list.Providers, &resolve.Provider{Entry: bom.Entry{Name: name, Version: version}})
			}
			request := Request{BOM: list, Providers: list.Providers[:1]}
			_, err := cluster.checkDowngrades(request, map[string]state.Provider{"cluster-api": {Bundles: bundles}})
			if (err == nil) != (test.want == "") || err != nil && (err.Error() != test.want || !errors.Is(err, kube.ErrDowngrade)) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
