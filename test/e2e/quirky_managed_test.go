//go:build e2e

package e2e

import (
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// The stories of managed services, which have no Machines.

const quirkyManagedPlane = "controlplane/QuirkyManagedControlPlane"

func (s *story) createManaged(more ...string) {
	s.t.Helper()
	s.LCM(s.with("create", quirky("managed", append(more, "--wait")...)...)...)
}

// keepManagedFields changes objects in place, beside a field that the webhook filled and one that the controller wrote.
func (s *story) keepManagedFields() {
	s.createManaged()
	key := s.field(quirkyManagedPlane, "spec.sshKey")
	if key == `""` {
		s.t.Fatal("the webhook made no key")
	}
	s.wantNoDiff(s.with("diff", quirky("managed")...)...)

	changed := quirky("managed", "--set", "QUIRKY_LOG_LEVEL=debug", "--set", "QUIRKY_CIDR=10.0.0.0/8")
	s.LCM(s.with("apply", append(changed, "-y")...)...)
	s.wantField(quirkyManagedPlane, "spec.logLevel", `"debug"`)
	s.wantField(quirkyManagedPlane, "spec.sshKey", key)
	s.wantField("infrastructure/QuirkyCluster", "spec.network", `{"cidr":"10.0.0.0/8","id":"net-1"}`)
	s.wantNoDiff(s.with("diff", changed...)...)
}

func (s *story) reapplyManaged() { s.applyTwice("managed") }

// compareByMinor has a pool with a version, which its nodes never reach.
func (s *story) compareByMinor() {
	versioned := s.Write("versioned.yaml", overlayOf("MachinePool", "spec: {template: {spec: {version: v1.34.3}}}"))
	s.createManaged("--set", givenKey, "--kubernetes-version", "v1.34.3", "--overlay", versioned)
	s.LCM(s.on("wait", "--timeout", "1m")...)
	s.wantField("MachinePool", "status.versions.0.version", `"v1.34.2-quirk"`)

	// The minor version still counts.
	s.setStatus("machinepool/demo-pool-0", `{"versions": [{"version": "v1.33.9-quirk", "replicas": 1}]}`)
	s.Refused("timed out waiting for MachinePool/demo-pool-0", s.on("wait", "--timeout", "20s")...)
}

func (s *story) upgradeVersionlessPool() {
	s.createManaged("--set", givenKey)
	s.LCM(s.on("wait")...)
	s.wantField("MachinePool", "spec.template.spec.version", "null")
	s.wantField("MachinePool", "status.versions.0.version", `"v1.33.0-quirk"`)

	machines := s.machinesInPlan(s.on("diff", "--reuse-values", "--kubernetes-version", "v1.34.3")...)
	if !slices.ContainsFunc(machines, func(m lcm.MachineDiff) bool { return m.Name == "demo-control-plane" && m.Action == "managed" }) {
		s.t.Errorf("the plan does not leave the control plane's machines to the service: %+v", machines)
	}
	plan := s.LCM(s.on("upgrade", "--kubernetes-version", "v1.34.3", "--dry-run")...).Stdout
	if strings.Contains(plan, "0 machines replaced") {
		s.t.Errorf("the plan counts machines that it cannot see:\n%s", plan)
	}

	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.34.3", "--wait", "--timeout", "2m")...)
	s.wantField(quirkyManagedPlane, "status.version", `"v1.34.3"`)
	s.wantField("MachinePool", "spec.template.spec.version", `"v1.34.3"`)
	s.wantField("MachinePool", "status.versions.0.version", `"v1.34.2-quirk"`)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// upgradeROSA has a control plane whose version is not that of Kubernetes, and comes from another variable.
func (s *story) upgradeROSA() {
	const rosa = "controlplane/ROSAControlPlane"
	s.createOnAWS("rosa")
	s.wantField(rosa, "spec.version", `"4.19.0"`)
	s.LCM(s.on("upgrade", "--set", "OPENSHIFT_VERSION=4.19.5")...)
	s.wantField(rosa, "spec.version", `"4.19.5"`)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}
