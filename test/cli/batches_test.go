package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestLargeFolderIsJudgedAsOne has findings that depend on clusters in several batches.
func TestLargeFolderIsJudgedAsOne(t *testing.T) {
	t.Parallel()
	user := newUser(t)
	const pool = `{apiVersion: ipam.cluster.x-k8s.io/v1, kind: AcmePool, metadata: {name: pool, namespace: a},
  spec: {addresses: [10.0.0.1-10.0.0.9]}}`
	for _, folder := range []string{"old", "new"} {
		user.Write(folder+"/pool.yaml", pool)
		for i := range 5 {
			user.Write(fmt.Sprintf("%s/c%d.yaml", folder, i), fmt.Sprintf(`# %s
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: c%d, namespace: a}, spec: {clusterName: c%[2]d,
  replicas: 2, template: {spec: {infrastructureRef: {apiGroup: acme.example, kind: AcmeMachineTemplate, name: c%[2]d}}}}}
---
{apiVersion: acme.example/v1, kind: AcmeMachineTemplate, metadata: {name: c%[2]d, namespace: a}, spec: {template: {spec: {
  loginRef: {kind: Secret, name: login}, pools: [{apiGroup: ipam.cluster.x-k8s.io, kind: AcmePool, name: pool}]}}}}
`, strings.Repeat("x", 300_000), i))
		}
	}
	user.Write("old/login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: a}}")
	result := user.Try("lcm", "cluster", "validate", "new", "--against", "old", "--debug")
	harness.Contains(t, result.Stdout, "they need 10 addresses and the pool has 9")
	if strings.Count(result.Stderr, "validation pass") < 2 || strings.Count(result.Stdout, "it is removed while") != 1 {
		t.Errorf("want several batches and one warning of the Secret, got\n%s%s", result.Stdout, result.Stderr)
	}
}
