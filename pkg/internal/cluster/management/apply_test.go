package management

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestSplitInstalls(t *testing.T) {
	change := func(name, from string) Change {
		c := Change{Name: name, From: from, To: "v2.0.0"}
		for _, kind := range []string{"v1 Secret", "cert-manager.io/v1 Issuer", "apps/v1 Deployment"} {
			apiVersion, kind, _ := strings.Cut(kind, " ")
			c.Steps = append(c.Steps, Step{Object: manifest.New(map[string]any{"apiVersion": apiVersion, "kind": kind})})
		}
		return c
	}
	sizes := func(changes []Change) (counts []int) {
		for _, c := range changes {
			counts = append(counts, len(c.Steps))
		}
		return counts
	}
	for want, changes := range map[string][]Change{
		"[3 1 1] [0 2 2]": {change("cert-manager", ""), change("cluster-api", ""), change("infrastructure-a", "")},
		"[] [3 3]":        {change("cluster-api", "v1.0.0"), change("infrastructure-a", "")},
		"[1] [2 3]":       {change("cluster-api", ""), change("infrastructure-a", "v1.0.0")},
	} {
		early, late := splitInstalls(changes)
		if got := fmt.Sprint(sizes(early), sizes(late)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
