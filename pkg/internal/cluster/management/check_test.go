package management

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
)

func TestCheckVersion(t *testing.T) {
	t.Parallel()
	const tooFar = "an upgrade from v1.9.0 to v1.13.0 spans more than 3 minor versions; go through one between"
	tests := []struct{ name, provider, from, to, want string }{
		{"not installed", "cluster-api", "", "v1.13.0", ""},
		{"same version", "cluster-api", "v1.9.0", "v1.9.0", ""},
		{"core by three minors", "cluster-api", "v1.9.0", "v1.12.5", ""},
		{"core by four minors", "cluster-api", "v1.9.0", "v1.13.0", tooFar},
		{"kubeadm by four minors", "bootstrap-kubeadm", "v1.9.0", "v1.13.0", tooFar},
		{"a vendor by four minors", "infrastructure-acme", "v1.9.0", "v1.13.0", ""},
		{"unreadable installed version", "cluster-api", "nightly", "v1.13.0", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			cluster := &Cluster{}
			if test.from != "" {
				cluster.Providers = []Installed{{Name: test.provider, Version: test.from}}
			}
			bundle := &resolve.Bundle{Provider: &resolve.Provider{Entry: bom.Entry{Name: test.provider, Version: test.to}}}
			got := ""
			if err := cluster.checkVersion(bundle); err != nil {
				got = err.Error()
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
