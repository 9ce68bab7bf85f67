//go:build nodes

package nodes

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestGoingBack undoes an upgrade whose first machine never joins, and then renews the certificates of a real control plane.
func TestGoingBack(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	r.LCM("management-cluster", "apply", "-i", "docker")
	r.LCM(append([]string{"cluster", "apply", "demo", "--wait", "--timeout", "6m"}, r.inputs()...)...)
	containers := r.containersOf("demo")
	controlPlane := func() lcm.Machine {
		var machines []lcm.Machine
		harness.Check(t, json.Unmarshal([]byte(r.LCM("cluster", "machine", "list", "demo", "-o", "json").Stdout), &machines))
		return machines[slices.IndexFunc(machines, func(machine lcm.Machine) bool { return machine.ControlPlane })]
	}

	// The new machine gets a host, and no node.
	r.Refused("timed out", "cluster", "upgrade", "demo", "--kubernetes-version", "v1.34.99",
		"--overlay", r.Write("fail.yaml", failingCommand), "--timeout", "60s")
	if len(r.containersOf("demo")) != len(containers)+1 {
		t.Fatalf("the upgrade made no host: %v", r.containersOf("demo"))
	}
	r.LCM("cluster", "rollback", "demo", "-y", "--wait", "--timeout", "8m")
	if now := r.containersOf("demo"); !slices.Equal(now, containers) {
		t.Fatalf("the hosts were %v, and are %v", containers, now)
	}

	old := controlPlane()
	certificateOf := func(machine lcm.Machine) string {
		return r.onNode(machine.Node, "sha256sum", "/etc/kubernetes/pki/apiserver.crt")
	}
	certificate := certificateOf(old)
	r.Refused("quorum", "cluster", "machine", "delete", "demo", old.Name, "-y")
	r.LCM("cluster", "restart", "demo", "--control-plane", "--wait", "--timeout", "8m")
	if now := controlPlane(); old.CertificatesExpire.IsZero() || !now.CertificatesExpire.After(old.CertificatesExpire) ||
		certificateOf(now) == certificate {
		t.Errorf("the control plane was %+v, and is %+v", old, now)
	}
	r.LCM(append([]string{"cluster", "diff", "demo", "--exit-code"}, r.inputs()...)...)
}

const failingCommand = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "KubeadmControlPlane"})
#@overlay/match-child-defaults missing_ok=True
---
spec: {kubeadmConfigSpec: {preKubeadmCommands: ["exit 1"]}}
`
