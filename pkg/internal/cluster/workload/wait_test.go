package workload

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestWaitingNamesAMissingCNI(t *testing.T) {
	for reason, want := range map[string]string{
		"container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady": "a CNI in cluster demo",
		"Kubelet stopped posting node status":                                                  "cluster demo to become available",
	} {
		objects, err := manifest.Parse("", []byte(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, status: {
  phase: Provisioned, initialization: {controlPlaneInitialized: true}, conditions: [{type: ControlPlaneInitialized, status: "True"}]}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine,
  status: {conditions: [{type: NodeReady, status: "False", message: "`+reason+`"}]}}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		cluster := &Cluster{Cluster: contract.Cluster{Object: objects[0], Machines: objects[1:]}}
		if got := cluster.statePending(Available); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", reason, got, want)
		}
	}
}
