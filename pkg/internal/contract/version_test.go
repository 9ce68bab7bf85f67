package contract

import (
	"fmt"
	"strings"
	"testing"
)

func TestCheckUpgrade(t *testing.T) {
	for _, c := range []struct {
		asked, running, target string
		chained                bool
		want                   string
	}{
		{"v1.33.1", "v1.33.1", "v1.33.1", false, ""},
		{"v1.33.1", "v1.33.1", "v1.34.0", false, ""},
		{"v1.33.1", "v1.33.1", "v1.35.0", false, "go to v1.34 first"},
		{"v1.33.1", "v1.33.1", "v1.35.0", true, ""},
		{"v1.33.1", "v1.33.1", "v1.33.0", true, "downgrade"},
		{"v1.34.0", "v1.33.1", "v1.35.0", false, "skip a minor version"},
		{"", "v1.33.1-gke.100", "v1.33.1", false, ""},
		{"v1.33.1+acme1", "v1.33.1+acme1", "v1.33.1+acme2", false, ""},
		{"v1.33.1+acme1", "v1.33.1+acme1", "v1.35.0+acme1", false, "go to v1.34 first"},
		{"", "v1.33.1-acme.007", "v1.32.0", false, "downgrade"}, // no semantic version has a leading zero
		{"v1.33.1", "v1.33.4-acme.1", "v1.33.1", false, ""},
		{"v1.33.1", "v1.33.4-acme.1", "v1.33.2", false, "downgrade"},
		{"v1.33.1", "v1.34.0", "v1.33.1", false, "downgrade"},
		{"", "v1.33.4-acme.1", "v1.33", false, ""},
		{"", "v1.33.4-acme.1", "v1.32", false, "downgrade"},
		{"4.19.0", "4.19.0", "4.19.5", false, ""},
		{"v1.33.1", "v1.33.1", "v2.0.0", false, "skip a minor version"},
		{"v1.33.1", "v1.33.1", "", false, "no control plane with a version"},
		{"", "v1.33.1", "v1.35.0", false, "skip a minor version"},
	} {
		const plane = "kind: Plane, metadata: {name: plane}, spec: {version: %q}, status: {version: %q}"
		cluster := clusterOf(t, fmt.Sprintf(plane, c.asked, c.running))
		err := cluster.CheckUpgrade(c.target, c.chained)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
