//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of rollouts that do not start by themselves, or do not report their progress.

func (s *story) rollOnDelete() {
	onDelete := s.Write("on-delete.yaml", overlayOf("MachineDeployment", "spec: {rollout: {strategy: {type: OnDelete}}}"))
	s.create("--overlay", onDelete)
	before := s.machines()
	image := []string{"--reuse-values", "--set", "WORKER_IMAGE=2s"}
	s.wantOnlyGroup(s.machinesInPlan(s.on("diff", image...)...), "demo-md-0", "on-delete")

	// Nothing is replaced, so nobody is asked; and a wait for what will not happen does not last until its timeout.
	result := s.Try("lcm", s.on("apply", append(image, "--wait", "--timeout", "1m")...)...)
	if result.Code != 1 || !strings.Contains(result.Stderr, "OnDelete") || strings.Contains(result.Stderr, "timed out") {
		s.t.Fatalf("apply --wait: %+v", result)
	}
	if after := s.machines(); !slices.Equal(after, before) {
		s.t.Errorf("the machines were %v, and are %v", before, after)
	}

	s.kubectl("delete", "machines", "-l", "cluster.x-k8s.io/deployment-name=demo-md-0")
	s.LCM(s.on("wait")...)
	harness.Contains(s.t, asJSON(s.t, s.list("infrastructure/DevMachine")), `"startupDuration":"2s"`)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// addUncountedMachine gives the control plane a ready machine of its present template.
// The Machine is paused, so that core leaves its status to the test.
func (s *story) addUncountedMachine(name string) {
	s.t.Helper()
	controlPlane := s.named("controlplane/QuirkyControlPlane", "demo-control-plane")
	s.kubectl("create", "-f", s.Write("machine.yaml", fmt.Sprintf(`{apiVersion: %[1]s, kind: QuirkyMachine, metadata: {name: %[3]s,
  labels: {cluster.x-k8s.io/cluster-name: demo},
  annotations: {%[4]s: %[5]s, cluster.x-k8s.io/cloned-from-groupkind: QuirkyMachineTemplate.infrastructure.cluster.x-k8s.io}}}
---
{apiVersion: %[2]s, kind: Machine, metadata: {name: %[3]s, ownerReferences: %[6]s,
  labels: {cluster.x-k8s.io/control-plane: ""}, annotations: {cluster.x-k8s.io/paused: ""}},
  spec: {clusterName: demo, version: v1.33.1, bootstrap: {dataSecretName: unread},
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: QuirkyMachine, name: %[3]s}}}`,
		infrastructureAPI, coreAPI, name, clonedFrom, textAt(controlPlane, "spec.infrastructureTemplate.name"),
		asJSON(s.t, ownedBy(controlPlane)))))
	s.setStatus("machine/"+name, `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "reason": "Ready", "message": "",
		"lastTransitionTime": "2025-01-01T00:00:00Z"}]}`)
}

// waitForUncounted has a control plane whose old machine differs from a new one only in the template that it was cloned from.
func (s *story) waitForUncounted() {
	s.LCM(s.with("create", quirky("uncounted", "--set", givenKey, "--wait")...)...)
	s.addUncountedMachine("demo-old")
	s.LCM(s.on("wait", "--timeout", "1m")...)

	result := s.Try("lcm", s.on("upgrade", "--set", "QUIRKY_IMAGE=second", "--wait", "--timeout", "20s")...)
	if result.Code != 1 || !strings.Contains(result.Stderr, "timed out waiting for QuirkyControlPlane/demo-control-plane") {
		s.t.Errorf("with the old machine, upgrade --wait gives %+v", result)
	}

	s.addUncountedMachine("demo-new")
	s.kubectl("delete", "machine/demo-old", "quirkymachine/demo-old", "--wait=false")
	// Core does not finish the deletion of a paused Machine. One that had no finalizer yet is gone already.
	s.Try("kubectl", "-n", s.namespace, "patch", "machine/demo-old", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.LCM(s.on("upgrade", "--wait", "--timeout", "1m")...)
	template := s.named("infrastructure/QuirkyMachine", "demo-new").GetAnnotations()[clonedFrom]
	if image := textAt(s.named("infrastructure/QuirkyMachineTemplate", template), "spec.template.spec.image"); image != "second" {
		s.t.Errorf("the new machine's template %s has the image %s", template, image)
	}
}
