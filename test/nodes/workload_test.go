//go:build nodes

package nodes

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestWorkloadCluster goes from an empty kind cluster to a workload cluster with Ready nodes, and back.
func TestWorkloadCluster(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	r.LCM("management-cluster", "apply", "-i", "docker")
	r.LCM("cluster", "apply", "demo", "-i", "docker", "-f", r.Values, "--set-file", "CLUSTER_RESOURCES="+r.CNI,
		"--control-plane-machine-count", "1", "--worker-machine-count", "1", "--wait", "--timeout", "6m")

	const readiness = `jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}`
	listed := r.Run("kubectl", "--kubeconfig", r.kubeconfig("demo"), "get", "nodes", "-o", readiness).Stdout
	if strings.Count(listed, "\n") != 2 || strings.Count(listed, " True\n") != 2 {
		t.Fatalf("want two Ready nodes, got:\n%s", listed)
	}
	for line := range strings.Lines(listed) {
		harness.Contains(t, r.onNode(strings.Fields(line)[0], "cat", "/etc/kubernetes/kubelet.conf"), "server: https://")
	}
	if running := r.containersOf("demo"); len(running) != 3 {
		t.Errorf("want two nodes and a load balancer, got %v", running)
	}

	r.LCM("cluster", "delete", "demo", "--yes", "--wait", "--timeout", "3m")
	if left := r.containersOf("demo"); len(left) > 0 {
		t.Errorf("the deletion left %v", left)
	}
}
