//go:build e2e

package e2e

import (
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of infrastructure-quirky's default plan, whose machines boot.

const clonedFrom = "cluster.x-k8s.io/cloned-from-name"

func (s *story) quirkyMachineOf(machine *unstructured.Unstructured) *unstructured.Unstructured {
	return s.named("infrastructure/QuirkyMachine", textAt(machine, "spec.infrastructureRef.name"))
}

// byGroup returns a fact of each Machine, by the name of its MachineDeployment or as "control-plane". Each group has one.
func (s *story) byGroup(fact func(machine *unstructured.Unstructured) string) map[string]string {
	facts := map[string]string{}
	for _, machine := range s.list("Machine") {
		group, isWorker := machine.GetLabels()["cluster.x-k8s.io/deployment-name"]
		if !isWorker {
			group = "control-plane"
		}
		facts[group] = fact(&machine)
	}
	return facts
}

func (s *story) sshKeys() map[string]string {
	return s.byGroup(func(machine *unstructured.Unstructured) string {
		return textAt(s.quirkyMachineOf(machine), "spec.sshKey")
	})
}

// wantCloudSecrets wants each machine to have booted with the Secret of the very template that it was made from.
func (s *story) wantCloudSecrets(identity string) {
	s.t.Helper()
	for _, machine := range s.list("Machine") {
		config := s.named("bootstrap/KubeadmConfig", textAt(&machine, "spec.bootstrap.configRef.name"))
		want := s.quirkyMachineOf(&machine).GetAnnotations()[clonedFrom] + cloudSecretSuffix
		if got := textAt(config, "spec.files.0.contentFrom.secret.name"); got != want {
			s.t.Errorf("%s reads the Secret %s, not %s", machine.GetName(), got, want)
		}
		encoded := s.kubectl("get", "secret", textAt(&machine, "spec.bootstrap.dataSecretName"), "-o", "jsonpath={.data.value}")
		if data := harness.Must(base64.StdEncoding.DecodeString(encoded))(s.t); !strings.Contains(string(data), "identity="+identity) {
			s.t.Errorf("%s did not boot with the identity %s", machine.GetName(), identity)
		}
	}
}

// succeedTemplates wants a successor to keep the key that the webhook made, and its machines to read its own Secret.
func (s *story) succeedTemplates() {
	s.create(quirky("default")...)
	keys := s.sshKeys()
	if keys["control-plane"] == "" || keys["control-plane"] == keys["demo-md-0"] {
		s.t.Fatalf("the webhook made the keys %v", keys)
	}
	s.wantCloudSecrets("first")
	s.wantNoDiff(s.with("diff", quirky("default")...)...)

	s.LCM(s.on("upgrade", "--set", "QUIRKY_IDENTITY=second", "--wait")...)
	if after := s.sshKeys(); !maps.Equal(after, keys) {
		s.t.Errorf("the keys were %v, and are %v", keys, after)
	}
	s.wantCloudSecrets("second")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

func (s *story) keepVersionSuffix() {
	s.create(quirky("default", "--set", givenKey)...)
	s.wantOnEveryMachine(`"v1.33.1+quirk1"`, true)
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.34.0", "--wait")...)
	s.wantOnEveryMachine(`"v1.34.0+quirk1"`, true)

	before := s.machines()
	s.LCM(s.on("upgrade", "--set", "ENABLE_MHC=true")...)
	s.wantField(plane, "spec.version", `"v1.34.0+quirk1"`)
	s.wantField("MachineDeployment", "spec.template.spec.version", `"v1.34.0+quirk1"`)
	s.wantMachines(before)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// wantNetworks follows each worker to its data template.
func (s *story) wantNetworks(want map[string]string) {
	s.t.Helper()
	got := s.byGroup(func(machine *unstructured.Unstructured) string {
		name := textAt(s.quirkyMachineOf(machine), "spec.dataTemplate.name")
		if name == "" {
			return ""
		}
		return textAt(s.named("infrastructure/QuirkyDataTemplate", name), "spec.network")
	})
	if delete(got, "control-plane"); !maps.Equal(got, want) {
		s.t.Errorf("the workers have the networks %v, not %v", got, want)
	}
}

// followDataTemplate has a value that reaches only the template to which the machine template refers.
func (s *story) followDataTemplate() {
	s.create(quirky("default", "--set", givenKey)...)
	s.wantNetworks(map[string]string{"demo-md-0": "blue"})
	s.LCM(s.setPool("--set", "QUIRKY_NETWORK=red")...)
	s.wantNetworks(map[string]string{"demo-md-0": "blue", "demo-gpu": "red"})

	before := s.byGroup((*unstructured.Unstructured).GetName)
	s.wantOnlyGroup(s.machinesInPlan(s.on("upgrade", "--set", "QUIRKY_NETWORK=green", "--wait")...), "demo-md-0", "replace")
	s.wantNetworks(map[string]string{"demo-md-0": "green", "demo-gpu": "red"})
	for group, name := range s.byGroup((*unstructured.Unstructured).GetName) {
		if isReplaced := name != before[group]; isReplaced != (group == "demo-md-0") {
			s.t.Errorf("%s had the machine %s, and has %s", group, before[group], name)
		}
	}
	s.wantCloudSecrets("first")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

// applyTwice does what Flux or Argo CD would do with the folder of a plan.
func (s *story) applyTwice(plan string) {
	s.t.Helper()
	s.LCM(s.with("generate", quirky(plan, "--output-dir", "clusters", "--layout", "gitops")...)...)
	s.Run("kubectl", "apply", "-k", "clusters", "--server-side")
	s.Run("kubectl", "apply", "-k", "clusters", "--server-side")
}

// reapplyTemplates has only kubectl and the names' hashes to get past the webhooks.
func (s *story) reapplyTemplates() {
	s.applyTwice("default")
	before := slices.Concat(s.names("infrastructure/QuirkyMachineTemplate"), s.names("infrastructure/QuirkyDataTemplate"))
	s.Write("green.yaml", s.LCM(s.with("generate", quirky("default", "--hash-templates", "--set", "QUIRKY_NETWORK=green")...)...).Stdout)
	s.kubectl("apply", "-f", "green.yaml", "--server-side")
	s.kubectl("apply", "-f", "green.yaml", "--server-side")

	workers := s.named("MachineDeployment", "demo-md-0")
	template := s.named("infrastructure/QuirkyMachineTemplate", textAt(workers, "spec.template.spec.infrastructureRef.name"))
	data := s.named("infrastructure/QuirkyDataTemplate", textAt(template, "spec.template.spec.dataTemplate.name"))
	if slices.Contains(before, template.GetName()) || slices.Contains(before, data.GetName()) || textAt(data, "spec.network") != "green" {
		s.t.Errorf("after %v, the workers have %s and %s: %v", before, template.GetName(), data.GetName(), data.Object["spec"])
	}
	config := s.named("bootstrap/KubeadmConfigTemplate", textAt(workers, "spec.template.spec.bootstrap.configRef.name"))
	if secret := textAt(config, "spec.template.spec.files.0.contentFrom.secret.name"); secret != template.GetName()+cloudSecretSuffix {
		s.t.Errorf("the machines of %s read the Secret %s", template.GetName(), secret)
	}
}
