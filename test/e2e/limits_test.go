//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestTemplatesAtTheLimits needs neither corpus nor tools. It is here because it sits out the real limits.
func TestTemplatesAtTheLimits(t *testing.T) {
	t.Parallel()
	const plan, template = "plans/bad/runaway.yaml", "cluster-template-bad.yaml"
	const doubling = "#@ s = 'x'\n#@ for i in range(60):\n#@   s = s + s\n#@ end\n"
	harness.RefusesRunaways(t, map[string]harness.Runaway{
		"loop":        {File: plan, Content: "#@ while True:\n#@   x = 1\n#@ end\n", Want: "time limit of 30s"},
		"doubling":    {File: plan, Content: doubling, Want: "memory limit of 1 GiB"},
		"ytt aliases": {File: plan, Content: harness.BillionLaughs(), Want: "runaway.yaml"},
		"defaults":    {File: template, Content: "a: " + strings.Repeat("${A:=", 100_000), Want: template},
	})
}
