package resolve

import (
	"testing"

	"github.com/capi-lcm/lcm/pkg/bom"
)

func TestReleasesFor(t *testing.T) {
	b := &BOM{Providers: []*Provider{{Entry: bom.Entry{Name: "control-plane-acme"}}}}
	for _, release := range []bom.KubernetesRelease{
		{Version: "1.33.1", Default: true}, {Version: "v1.34.1+corp.1"}, {Version: "v1.34.2+acme1", Default: true},
		{Version: "v1.33.1", AppliesTo: []string{"Other"}}, {Version: "v1.34.3", AppliesTo: []string{"control-plane-other"}, Default: true},
	} {
		b.addRelease(release)
	}
	for _, c := range []struct{ provider, version, want string }{
		{"kubeadm", "", "v1.33.1"}, {"kubeadm", "v1.34", "v1.34.1+corp.1"}, {"kubeadm", "v1.34.2", "error"},
		{"acme", "v1.34", "v1.34.2+acme1"}, {"acme", "v1.33", "error"}, {"acme", "", "v1.34.2+acme1"},
		{"other", "", "v1.34.3"}, {"other", "v1.33", "v1.33.1"}, {"third", "v1.30.0", "any"},
	} {
		got := "any"
		if release, err := b.ReleasesFor("control-plane-" + c.provider).Find(c.version); err != nil {
			got = "error"
		} else if release != nil {
			got = release.Version
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
