//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of what lcm does only with consent.

// wantUnconfirmed wants a command with neither a terminal nor -y to stop, and to change nothing.
func (s *story) wantUnconfirmed(args ...string) {
	s.t.Helper()
	s.wantUntouched(func() {
		s.t.Helper()
		result := s.Try("lcm", args...)
		s.wantExit(1, result)
		harness.Contains(s.t, result.Stderr, "--yes")
	})
}

const smallPoolsPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: size}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [machinedeployments]}]
  validations: [{expression: "object.spec.?replicas.orValue(1) <= 2", message: a pool has at most 2 machines}]
`

// companyBOM writes a BOM with a bundle whose version shows on the control plane's machines, and returns the flag that gives it.
func (s *story) companyBOM(version string, audit bool) string {
	s.Write(version+"/policies/size.yaml", smallPoolsPolicy)
	s.Write(version+"/overlays/cluster/harden.yaml",
		overlayOf("KubeadmControlPlane", "spec: {kubeadmConfigSpec: {postKubeadmCommands: [harden "+version+"]}}"))
	return "--bom=" + s.Write(fmt.Sprintf("%s-%v.yaml", version, audit), fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q],
  values: {ENABLE_AUDIT_LOGGING: %v}, providers: [{name: overlay-company, version: %[3]s, source: ./%[3]s}]}}`,
		s.m.user.Path("in-memory.yaml"), audit, version))
}

// guardBOM changes a cluster under BOMs other than the one that made it.
func (s *story) guardBOM() {
	own, unaudited, older := s.companyBOM("v1.1.0", true), s.companyBOM("v1.1.0", false), s.companyBOM("v1.0.0", false)
	const oneWorker, config = "--set=WORKER_MACHINE_COUNT=1", "spec.kubeadmConfigSpec"
	s.create("-w", "0", own)

	s.part("policy", func(s *story) {
		s.wantUntouched(func() { s.Refused("at most 2", s.on("scale", "-w", "3", own)...) })
	})
	s.part("other values", func(s *story) {
		s.wantUnconfirmed(s.on("upgrade", oneWorker, unaudited)...)
		s.wantUntouched(func() { s.Refused("would also change the machines", s.onPool("set", "--replicas", "0", unaudited)...) })
	})
	s.part("older bundle", func(s *story) {
		s.wantUntouched(func() {
			s.Refused("--allow-downgrade", s.on("upgrade", oneWorker, older)...)
			s.Refused("--allow-downgrade", s.on("upgrade", "-y", older)...)
		})
	})
	s.part("missing bundle", func(s *story) {
		s.wantUntouched(func() {
			s.Refused("--allow-downgrade", s.on("upgrade", oneWorker)...)
			s.Refused("--allow-downgrade", s.with("apply", "-w", "0", "-y")...)
		})
	})
	s.part("only a name", func(s *story) {
		s.wantSameImpact("upgrade", s.shownPlan(s.on("upgrade", unaudited)...).Machines,
			machineImpact{"replace", "KubeadmControlPlane", "demo-control-plane", 1})
		if got := s.field(plane, config); strings.Contains(got, "audit") {
			s.t.Errorf("the BOM's change has not arrived: %s", got)
		}
	})
	s.part("allowed downgrade", func(s *story) {
		s.LCM(s.on("upgrade", older, "--allow-downgrade", "-y")...)
		s.wantField(plane, config+".postKubeadmCommands", `["harden v1.0.0"]`)
	})
}

// onPool returns the arguments of a command on demo's node pool gpu.
func (s *story) onPool(command string, more ...string) []string {
	return append([]string{"cluster", "node-pool", command, "demo", "gpu", "-n", s.namespace}, more...)
}

// guardFirstFormat has a record of version 1, from a release that wrote a registry's mirror to other files than today's does.
func (s *story) guardFirstFormat() {
	const mirror, today = "https://mirror.test", "/etc/containerd/certs.d"
	generated := s.LCM(s.with("generate", "-w", "0", "--set", "REGISTRY_MIRROR="+mirror)...).Stdout
	harness.Contains(s.t, generated, today)
	s.kubectl("create", "namespace", s.namespace)
	s.kubectl("apply", "--server-side", "--field-manager=lcm", "-f",
		s.Write("earlier.yaml", strings.ReplaceAll(generated, today, "/etc/containerd/earlier.d")))
	s.kubectl("create", "secret", "generic", "demo-lcm", "--from-literal",
		fmt.Sprintf(`record.v1.json={"values": {"CLUSTER_NAME": {"text": "demo"},
  "NAMESPACE": {"text": %q}, "INFRASTRUCTURE_PROVIDER": {"text": "infrastructure-docker"}, "CLUSTER_PLAN": {"text": "dev"},
  "KUBERNETES_VERSION": {"text": "v1.33.1"}, "WORKER_MACHINE_COUNT": {"text": "0"}, "REGISTRY_MIRROR": {"text": %q}}}`,
			s.namespace, mirror))
	s.LCM(s.on("wait")...)

	upgrade := s.on("upgrade", "--set", "ENABLE_MHC=true")
	s.wantUnconfirmed(upgrade...)
	s.LCM(append(upgrade, "-y")...)
	harness.Contains(s.t, s.field(plane, "spec.kubeadmConfigSpec"), today)
}

// guardCounts makes a cluster smaller in each way that there is.
func (s *story) guardCounts() {
	s.create("-c", "3", "-w", "2")
	noWorkers := machineImpact{"delete", "MachineDeployment", "demo-md-0", 2}
	onePlane := machineImpact{"delete", "KubeadmControlPlane", "demo-control-plane", 2}

	s.part("diff", func(s *story) {
		s.wantSameImpact("-w 0", s.shownPlan(s.with("diff", "-c", "3", "-w", "0")...).Machines, noWorkers)
		s.wantSameImpact("-c 1", s.shownPlan(s.with("diff", "-c", "1", "-w", "2")...).Machines, onePlane)
	})
	s.part("no terminal", func(s *story) {
		s.wantUnconfirmed(s.with("apply", "-c", "3", "-w", "0")...)
		s.wantUnconfirmed(s.with("apply", "-c", "1", "-w", "2")...)
	})
	s.part("piped answer", func(s *story) {
		s.wantUntouched(func() {
			result := s.launch(strings.NewReader("y\n"), s.with("apply", "-c", "3", "-w", "1")...).result(runPatience)
			s.wantExit(1, result)
			harness.Contains(s.t, result.Stderr, "--yes")
		})
	})
	s.part("terminal", func(s *story) {
		context := strings.TrimSpace(s.kubectl("config", "current-context"))
		server := strings.TrimSuffix(s.kubectl("config", "view", "--minify", "-o", "jsonpath={..server}"), "/")
		s.wantUntouched(func() {
			question := s.ask(s.on("scale", "-w", "0")...)
			harness.Contains(s.t, question.prompt(), context, server)
			declined := question.answer("")
			s.wantExit(1, declined)
			harness.Contains(s.t, declined.Stderr, context, server, "demo-md-0")
		})
	})
	s.part("scale", func(s *story) {
		s.wantSameImpact("scale", s.shownPlan(s.on("scale", "-c", "1", "-w", "0", "--wait")...).Machines, onePlane, noWorkers)
		if left := s.machines(); len(left) != 1 {
			s.t.Errorf("after the scale there are %v", left)
		}
	})
	s.part("node pool", func(s *story) {
		s.LCM(s.onPool("set", "--replicas", "2", "--wait")...)
		oneOfPool := machineImpact{"delete", "MachineDeployment", "demo-gpu", 1}
		s.wantSameImpact("set", s.shownPlan(s.onPool("set", "--replicas", "1", "--wait")...).Machines, oneOfPool)
		s.wantUnconfirmed(s.onPool("delete")...)
		s.wantExit(0, s.ask(s.onPool("delete", "--wait")...).answer("y"))
		s.wantExists("md/demo-gpu", false)
	})
	s.part("autoscaler", func(s *story) {
		s.LCM(s.with("apply", "--set", "AUTOSCALER_MIN_SIZE=1", "--set", "AUTOSCALER_MAX_SIZE=5", "-y")...)
		s.kubectl("scale", "md", "demo-md-0", "--replicas", "3")
		s.LCM(s.with("apply")...)
		s.wantField("MachineDeployment", "spec.replicas", "3")
		if annotations := s.field("MachineDeployment", "metadata.annotations"); strings.Contains(annotations, "autoscaler") {
			s.t.Errorf("the autoscaler still has the workers: %s", annotations)
		}
	})
}

// guardNamesake forgets -n. Its cluster has a name that no other story uses.
func (s *story) guardNamesake() {
	twin := func(command string, more ...string) []string {
		return append([]string{"cluster", command, "twin", "-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.33.1", "-w", "0"},
			more...)
	}
	inDefault := func() string {
		return s.Run("kubectl", "-n", "default", "get", "cluster/twin", "devcluster/twin", "secret/twin-lcm",
			"--ignore-not-found", "-o", "name").Stdout
	}
	s.LCM(twin("create", "-n", s.namespace)...)
	for _, command := range []string{"create", "apply"} {
		result := s.Try("lcm", twin(command)...)
		s.wantExit(1, result)
		harness.Contains(s.t, result.Stderr, "--yes")
		harness.Contains(s.t, result.Stdout+result.Stderr, s.namespace)
		if made := inDefault(); made != "" {
			s.t.Fatalf("%s made %s", command, made)
		}
	}
	s.LCM(twin("create", "-y", "--wait")...)
	harness.Contains(s.t, inDefault(), "cluster.cluster.x-k8s.io/twin")
	s.LCM("cluster", "delete", "twin", "-n", "default", "-y", "--wait")
}
