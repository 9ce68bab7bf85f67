//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func reader(kind, name, container, pod string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}}, template: "+
		"{metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: c, image: registry.example/c, %s}], %s}}}}",
		kind, name, container, pod)
}

// podTemplates returns each workload's pod template. Kubernetes replaces the pods exactly when that changes.
func (s smallProviders) podTemplates() map[string]string {
	templates := map[string]string{}
	for line := range strings.Lines(s.kubectl("-n", "one-system", "get", "deployments,daemonsets,statefulsets",
		"-o", `jsonpath={range .items[*]}{.metadata.name} {.spec.template}{"\n"}{end}`)) {
		name, template, _ := strings.Cut(line, " ")
		templates[name] = template
	}
	return templates
}

func (s smallProviders) wantRestarts(want string, run func()) {
	s.t.Helper()
	before := s.podTemplates()
	run()
	var restarted []string
	for name, template := range s.podTemplates() {
		if template != before[name] {
			restarted = append(restarted, name)
		}
	}
	slices.Sort(restarted)
	s.equal("what got new pods", strings.Join(restarted, " "), want)
}

// refuseUpdates has the server refuse the updates of DaemonSets that match an expression, until the returned function is called.
func (s smallProviders) refuseUpdates(expression string) (allow func()) {
	file := s.user.Write("policy.yaml", `{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy,
  metadata: {name: hold},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [daemonsets]}]},
  validations: [{expression: "!(`+expression+`)", message: held by the test}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: hold},
  spec: {policyName: hold, validationActions: [Deny]}}`)
	await := func(code int) {
		eventually(s.t, func() error {
			if s.user.Try("kubectl", "-n", "one-system", "set", "env", "daemonset/agent", "A=b", "--dry-run=server").Code != code {
				return fmt.Errorf("the server has yet to see the policy's change")
			}
			return nil
		})
	}
	s.kubectl("create", "-f", file)
	await(1)
	return func() {
		s.kubectl("delete", "-f", file)
		await(0)
	}
}

func TestRotatedCredentialRestartsItsReaders(t *testing.T) {
	s := startSmallProviders(t)
	objects := []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {level: "${ONE_LEVEL:=low}"}}`,
		reader("Deployment", "api",
			"env: [{name: P, valueFrom: {secretKeyRef: {name: login, key: password}}}], args: [x${ONE_ARG:=a}]", ""),
		reader("DaemonSet", "agent", "envFrom: [{secretRef: {name: login}}]", ""),
		reader("StatefulSet", "store", "", "volumes: [{name: v, projected: {sources: [{configMap: {name: settings}}]}}]"),
	}
	s.use(s.provider("one", "v1.0.0", objects...))
	apply := func(more ...string) string { return s.user.LCM(applyProviders("one", more...)...).Stdout }
	wantIdle := func() { s.wantRestarts("", func() { hasRows(t, apply(), "infrastructure-one none") }) }
	apply()
	wantIdle()

	s.wantRestarts("", func() {
		hasRows(t, apply("--set", "ONE_PASSWORD=second-password", "--dry-run"),
			"restart Deployment one-system/api, which reads Secret/login", "restart DaemonSet one-system/agent")
	})
	s.wantRestarts("agent api", func() {
		hasRows(t, apply("--set", "ONE_PASSWORD=second-password"), "restart Deployment one-system/api")
	})
	wantIdle()
	s.wantRestarts("store", func() { apply("--set", "ONE_LEVEL=high") })
	s.wantRestarts("", func() {
		s.user.Write("label.yaml", overlayOf("ConfigMap", "metadata: {labels: {a: b}}"))
		hasRows(t, apply("--overlay", "label.yaml"), "infrastructure-one update")
	})

	// This run ends between the Secret and the restart.
	allow := s.refuseUpdates("object.spec.template != oldObject.spec.template")
	s.user.Refused("held by the test", applyProviders("one", "--set", "ONE_PASSWORD=third-password")...)
	s.equal("the password", s.password(), "third-password")
	allow()
	agent := s.podTemplates()["agent"]
	if hasRows(t, apply(), "infrastructure-one update", "restart DaemonSet one-system/agent"); s.podTemplates()["agent"] == agent {
		t.Error("the next run did not restart the DaemonSet")
	}
	wantIdle()

	// Pods that the apply replaces anyway are replaced once.
	stamp := s.field("one", "deployment/api", ".spec.template.metadata.annotations")
	s.wantRestarts("agent api", func() { apply("--set", "ONE_PASSWORD=fourth-password", "--set", "ONE_ARG=b") })
	s.equal("the time of the last restart", s.field("one", "deployment/api", ".spec.template.metadata.annotations"), stamp)
	wantIdle()

	// The wait covers a workload that is no Deployment.
	s.playDeployments(t)
	s.user.Refused("DaemonSet one-system/agent to roll out",
		"management-cluster", "apply", "-i", "one", "--set", "ONE_PASSWORD=fifth-password", "--timeout", "8s")
	if all := s.kubectl("get", "deployments,daemonsets,statefulsets", "-A", "-o", "yaml"); strings.Contains(all, "-password") {
		t.Errorf("a workload holds a password:\n%s", all)
	}
	harness.Contains(t, s.password(), "fifth-password")
}
