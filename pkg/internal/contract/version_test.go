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
