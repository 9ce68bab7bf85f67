//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories in which someone else has a hand in the cluster.

const plane = "controlplane/KubeadmControlPlane"

func (s *story) keepHandEdits() {
	const ntp, servers = "NTP_SERVERS=[ours.test]", "spec.kubeadmConfigSpec.ntp.servers"
	s.create("--set", ntp, "-w", "0")
	editServers := func() {
		s.patch("kcp/demo-control-plane",
			`{"metadata": {"labels": {"mine": "x"}}, "spec": {"kubeadmConfigSpec": {"ntp": {"servers": ["mine.test"]}}}}`)
	}
	editServers()
	drift := s.Try("lcm", s.on("diff", "--reuse-values", "--exit-code")...)
	if drift.Code != 3 || !strings.Contains(drift.Stdout, servers+" (by kubectl-patch") {
		s.t.Errorf("the diff does not show the drift: %+v", drift)
	}
	s.Refused(servers+" was set by kubectl-patch", s.on("apply", "--reuse-values", "-y")...)
	s.Refused(servers+" was set by kubectl-patch", s.on("upgrade", "--set", "NTP_SERVERS=[new.test]")...)
	harness.Contains(s.t, s.LCM(s.on("upgrade", "--set", "ENABLE_MHC=true")...).Stderr, servers+" was set by kubectl-patch, and is kept")
	harness.Contains(s.t, s.LCM(s.on("scale", "-w", "0")...).Stderr, servers+" was set by kubectl-patch, and is kept")
	s.wantField(plane, servers, `["mine.test"]`)
	s.LCM(s.on("upgrade", "--set", ntp)...)
	s.wantField(plane, servers, `["ours.test"]`)
	editServers()
	s.LCM(s.on("apply", "--reuse-values", "-y", "--force-conflicts")...)
	s.wantField(plane, servers, `["ours.test"]`)

	s.patch("kcp/demo-control-plane", `{"spec": {"kubeadmConfigSpec": {"files": [{"path": "/etc/mine", "content": "x"}]}}}`)
	s.Refused("would lose /etc/mine", s.on("upgrade", "--set", "ENABLE_AUDIT_LOGGING=true")...)
	s.Refused("spec.clusterNetwork.pods.cidrBlocks cannot change", s.on("upgrade", "--set", "POD_CIDR=10.9.0.0/16", "--force-conflicts")...)
	s.Refused("spec.clusterNetwork.pods.cidrBlocks cannot change", s.with("apply", "--set", "POD_CIDR=10.9.0.0/16", "-y")...)
	s.Refused("cannot move", s.on("upgrade", "--set", "NAMESPACE=other")...)
	harness.Contains(s.t, s.LCM(s.with("apply", "-w", "0", "-y")...).Stderr, "leave out the stored ENABLE_MHC, NTP_SERVERS")
	s.wantField(plane, servers, "null")
	s.wantField(plane, "spec.kubeadmConfigSpec.files.0.path", `"/etc/mine"`)
	s.wantField(plane, "metadata.labels.mine", `"x"`)
}

func (s *story) keepCounts() {
	s.create("-w", "1")
	kind, path := "MachineDeployment", "spec.replicas"
	scaleByHand := func(count int) { s.kubectl("scale", "md", "demo-md-0", "--replicas", fmt.Sprint(count)) }
	if s.plan == classPlan {
		kind, path = "Cluster", "spec.topology.workers.machineDeployments.0.replicas"
		scaleByHand = func(count int) {
			patch := fmt.Sprintf(`[{"op": "add", "path": "/%s", "value": %d}]`, strings.ReplaceAll(path, ".", "/"), count)
			s.kubectl("patch", "cluster/demo", "--type=json", "-p", patch)
		}
	}
	s.LCM(s.on("scale", "-w", "3", "--wait")...)
	if machines := s.machines(); len(machines) != 4 {
		s.t.Errorf("after the scale there are %v", machines)
	}
	s.wantNoDiff(s.on("diff", "-f", s.Write("values.yaml", s.LCM(s.on("values")...).Stdout))...)
	s.LCM(s.on("upgrade", "-f", s.Write("first.yaml", "WORKER_MACHINE_COUNT: 1"))...)
	s.wantField(kind, path, "3")
	s.LCM(s.on("upgrade", "--set", "WORKER_MACHINE_COUNT=1")...)
	s.wantField(kind, path, "1")

	scaleByHand(2)
	s.Refused("replicas was set by kubectl", s.with("apply", "-w", "1")...)
	s.LCM(s.with("apply")...)
	s.wantField(kind, path, "2")
	s.wantNoDiff(s.with("diff")...)

	autoscaled := []string{"--set", "AUTOSCALER_MIN_SIZE=1", "--set", "AUTOSCALER_MAX_SIZE=5"}
	s.LCM(s.with("apply", append(autoscaled, "--wait")...)...)
	s.wantField("MachineDeployment", "spec.replicas", "2")
	s.kubectl("scale", "md", s.names("MachineDeployment")[0], "--replicas", "3")
	ignored := s.LCM(s.with("apply", append(autoscaled, "-w", "1", "--set", "ENABLE_MHC=true", "--wait")...)...)
	harness.Contains(s.t, ignored.Stderr, "the given count does not apply")
	s.wantField("MachineDeployment", "spec.replicas", "3")
	s.Refused("an autoscaler sets the size", s.on("scale", "-w", "1")...)
}

const secondPool = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: demo-second}
spec:
  clusterName: demo
  replicas: 1
  selector: {}
  template:
    spec:
      clusterName: demo
      version: v1.32.0
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: demo-md-0}}
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevMachineTemplate, name: demo-md-0}
`

func (s *story) prune() {
	s.create("--overlay", s.Write("note.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}"))
	s.LCM(s.on("upgrade", "--set", "WORKER_IMAGE=2s", "--wait")...)
	if templates := s.names("infrastructure/DevMachineTemplate"); len(templates) != 2 || slices.Contains(templates, "demo-md-0") {
		s.t.Errorf("the templates are %v", templates)
	}
	// The pool names the template as the plan does, and is held at an older version.
	s.LCM(s.on("upgrade", "--overlay", s.Write("pool.yaml", secondPool), "--wait")...)
	current := s.field("MachineDeployment", "spec.template.spec.infrastructureRef.name")
	harness.Contains(s.t, asJSON(s.t, s.list("MachineDeployment")[1].Object["spec"]), current, "v1.32.0")

	harness.Contains(s.t, s.LCM(s.on("upgrade", "--remove-overlay", "note.yaml", "--remove-overlay", "pool.yaml")...).Stderr,
		"lacks ConfigMap/note", "lacks MachineDeployment/demo-second")
	harness.Contains(s.t, asJSON(s.t, s.list("MachineDeployment")[1].Object["spec"]), "v1.32.0")
	harness.Contains(s.t, s.LCM(s.on("diff", "--reuse-values")...).Stdout,
		"- ConfigMap/note", "MachineDeployment/demo-second: 1 machine deleted")
	s.wantQuestion(s.on("apply", "--reuse-values")...)
	s.kubectl("get", "configmap", "note")
	s.LCM(s.on("apply", "--reuse-values", "-y", "--wait")...)
	left := s.kubectl("get", "configmaps,md", "-o", "name")
	if left != "machinedeployment.cluster.x-k8s.io/demo-md-0\n" || len(s.machines()) != 2 {
		s.t.Errorf("there are still %s and %v", left, s.machines())
	}
}

func addons(payload string) string {
	return overlayOf("Cluster", "metadata: {labels: {addons: shared}}") + `---
{apiVersion: addons.cluster.x-k8s.io/v1beta2, kind: ClusterResourceSet, metadata: {name: addons},
 spec: {strategy: Reconcile, clusterSelector: {matchLabels: {addons: shared}}, resources: [{kind: ConfigMap, name: payload}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: payload},
  data: {a: "{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + payload + `, namespace: default}}"}}
`
}

func (s *story) share() {
	s.LCM(s.with("create", "-w", "0", "--overlay", s.Write("addons.yaml", addons("first")))...)
	// The other cluster is not lcm's, and only its label ties it to the payload.
	s.kubectl("create", "-f", s.Write("other.yaml", `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster,
  metadata: {name: other, labels: {addons: shared, only: other}},
  spec: {paused: true, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevCluster, name: other}}}`))
	payload := func() string { return s.kubectl("get", "configmap", "payload", "-o", "yaml") }
	s.Write("addons.yaml", addons("second"))
	s.Refused("cluster "+s.namespace+"/other uses it too", s.on("upgrade", "--overlay", "addons.yaml")...)
	s.Refused("cluster "+s.namespace+"/other uses it too", s.with("apply", "--overlay", "addons.yaml", "-y")...)
	harness.Contains(s.t, payload(), "name: first")
	s.LCM(s.on("upgrade", "--overlay", "addons.yaml", "--overwrite")...)
	harness.Contains(s.t, payload(), "name: second")
	harness.Contains(s.t, s.LCM(s.with("apply", "-y")...).Stderr, "ConfigMap/payload, which stays while cluster")
	harness.Contains(s.t, payload(), "name: second")
	if table := s.LCM("cluster", "list", "-A", "-l", "only=other").Stdout; strings.Count(table, "\n") != 2 {
		s.t.Errorf("the selector gives:\n%s", table)
	}

	s.kubectl("label", "cluster/other", "addons-")
	s.LCM(s.with("apply", "-y")...)
	if left := s.kubectl("get", "configmaps,clusterresourcesets", "-o", "name"); strings.Contains(left, "payload") {
		s.t.Errorf("nothing uses %s", left)
	}
}

func (s *story) pause() {
	s.create()
	watch := s.Command("lcm", s.on("get", "--watch")...)
	var shown strings.Builder
	watch.Stdout = &shown
	harness.Check(s.t, watch.Start())
	s.patch("cluster/demo", `{"spec": {"paused": true}}`)
	s.kubectl("scale", "md", "demo-md-0", "--replicas", "2")
	s.Refused("Cluster/demo is paused", s.on("scale", "-w", "3")...)
	s.Refused("Cluster/demo is paused", s.on("upgrade", "--set", "WORKER_IMAGE=2s")...)
	s.Refused("Cluster/demo is paused", s.on("wait")...)
	hasRows(s.t, s.LCM("cluster", "list", "-n", s.namespace).Stdout, "v1.33.1 2/3 paused")
	s.patch("cluster/demo", `{"spec": {"paused": false}}`)
	s.LCM(s.on("wait")...)
	s.LCM(s.on("delete", "-y", "--wait")...)
	harness.Check(s.t, watch.Wait())
	harness.Contains(s.t, shown.String(), "up to date: 2/3", "Deleting")
}

// install makes the cluster with other tools: from clusterctl's output if it has a class.
func (s *story) install(kubectlFlags ...string) {
	generated := s.LCM(s.with("generate")...).Stdout
	if s.plan == classPlan {
		generated = s.Run("clusterctl", "generate", "cluster", "demo", "-n", s.namespace, "-i", "docker:v1.14.0", "--flavor", s.plan,
			"--kubernetes-version", "v1.33.1", "--worker-machine-count", "1").Stdout
		s.User = s.With("LCM_BOM=" + s.m.user.Path("corpus.yaml"))
	}
	s.kubectl("create", "namespace", s.namespace)
	s.kubectl(append([]string{"apply", "-f", s.Write("generated.yaml", generated)}, kubectlFlags...)...)
	s.LCM(s.on("wait")...)
}

func (s *story) adopt() {
	s.install()
	before := s.machines()
	s.Refused("--adopt", s.with("apply", "-y")...)
	s.Refused("--adopt", s.on("values")...)
	harness.Contains(s.t, s.LCM(s.with("diff", "--adopt")...).Stdout, "0 to create, 0 to change, 0 to delete", "0 machines to replace")
	s.LCM(s.with("apply", "--adopt")...)
	s.wantNoDiff(s.with("diff")...)
	s.wantMachines(before)

	// A field that the other tool wrote too goes when the inputs drop it.
	const removal = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=lambda i, left, right: left["kind"] == "KubeadmControlPlane", expects="0+"
---
spec:
  kubeadmConfigSpec:
    #@overlay/replace
    clusterConfiguration: {scheduler: {extraArgs: [{name: v, value: "2"}]}}
#@overlay/match by=lambda i, left, right: left["kind"] == "KubeadmControlPlaneTemplate", expects="0+"
---
spec:
  template:
    spec:
      kubeadmConfigSpec:
        #@overlay/replace
        clusterConfiguration: {scheduler: {extraArgs: [{name: v, value: "2"}]}}
`
	s.LCM(s.on("upgrade", "--overlay", s.Write("removal.yaml", removal), "--wait")...)
	s.wantOnEveryMachine("host.docker.internal", false)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

func (s *story) upgradeForeign() {
	s.install()
	s.Refused("lcm cluster apply --adopt", s.with("upgrade", "--set", "NTP_SERVERS=[time.test]")...)
	s.Refused("lcm did not create", s.on("upgrade")...)
	upgrade := s.on("upgrade", "--overlay", s.Write("command.yaml", commandOverlay("echo once")))
	s.Refused("the workers are unchanged", append(upgrade, "--timeout", "1s")...)
	s.LCM(append(upgrade, "--wait")...)
	s.wantOnEveryMachine(`"postKubeadmCommands":["echo once"]`, true)
	s.LCM(s.on("upgrade", "-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.34.0",
		"--set", "PLANE_IMAGE=2s", "--set", "WORKER_IMAGE=2s", "--wait")...)
	for _, text := range []string{"v1.34.0", `"startupDuration":"2s"`, "echo once"} {
		s.wantOnEveryMachine(text, true)
	}
	if s.Try("kubectl", "-n", s.namespace, "get", "secret", "demo-lcm").Code == 0 {
		s.t.Error("an upgrade took the cluster over")
	}
}
