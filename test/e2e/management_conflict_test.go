//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

func TestProviderConflicts(t *testing.T) {
	s := startSmallProviders(t)
	s.use(s.provider("one", "v1.0.0"))
	s.user.LCM(applyProviders("one")...)
	secret := func(name, fields string) string {
		return s.user.Write(name+".yaml", "{apiVersion: v1, kind: Secret, metadata: {name: "+name+"}, "+fields+"}")
	}
	const serverSide = "apply --server-side --force-conflicts --field-manager=vault -f "
	for _, test := range []struct{ edit, want string }{
		{`patch secret/login -p {"stringData":{"password":"rotated-password"}}`,
			"Secret one-system/login: data.password was changed by kubectl-patch"},
		{serverSide + secret("login", "stringData: {password: rotated-password}"), "login: data.password was changed by vault"},
		{serverSide + secret("encoded", "stringData: {key: rotated-password}"), "encoded: data.key was changed by vault"},
		{"delete secret/login; create secret generic login --from-literal=password=rotated-password",
			"data.password was changed by kubectl-create"},
		{"scale deployment/manager --replicas=3", "Deployment one-system/manager: spec.replicas was changed by kubectl"},
		{"set image deployment/manager manager=other", `containers[name="manager"].image was changed by kubectl-set`},
		{`patch deployment/manager --type=json -p [{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"--v=4"}]`,
			`containers[name="manager"].args was changed by kubectl-patch`},
	} {
		for command := range strings.SplitSeq(test.edit, ";") {
			s.kubectl(strings.Fields("-n one-system " + command)...)
		}
		before := s.state()
		refused := s.user.Refused(test.want, applyProviders("one", "-y", "--set", "CLUSTER_TOPOLOGY=true")...)
		table, plan := s.user.LCM(applyProviders("one", "--dry-run")...), s.user.Try("lcm", applyProviders("one", "-o", "json")...)
		harness.Contains(t, table.Stdout, "conflict", test.want)
		harness.Contains(t, plan.Stdout, `"conflicts"`, strings.ReplaceAll(test.want, `"`, `\"`))
		s.ends(plan, 1)
		said := refused.Stderr + table.Stdout + plan.Stdout
		if strings.Contains(said, "-password") || strings.Contains(said, "cm90YXRlZC") {
			t.Errorf("%s: lcm showed a secret:\n%s", test.edit, said)
		}
		s.equal("the cluster", s.state(), before)
		s.user.LCM(applyProviders("one", "--force-conflicts")...)
		s.equal("the password", s.password(), "first-password")
		hasRows(t, s.user.LCM(applyProviders("one")...).Stdout, "infrastructure-one none")
	}

	// Values that produce the edits make the fields lcm's again.
	s.rotate("one", "rotated-password")
	s.kubectl("-n", "one-system", "scale", "deployment/manager", "--replicas=3")
	s.user.LCM(applyProviders("one", "--set", "ONE_PASSWORD=rotated-password", "--set", "ONE_REPLICAS=3")...)

	// What others added stays, also through an upgrade that stops the controllers.
	s.kubectl("-n", "one-system", "apply", "-f", secret("login", "stringData: {added: x}"))
	s.kubectl("-n", "one-system", "set", "env", "deployment/manager", "ADDED=x")
	s.use(s.provider("one", "v1.0.1"))
	s.user.LCM(applyProviders("one", "--set", "ONE_PASSWORD=next-password", "--set", "ONE_REPLICAS=2")...)
	s.equal("the password", s.password(), "next-password")
	s.equal("the added entry", s.field("one", "secret/login", ".data.added"), "eA==")
	s.equal("the Deployment", s.field("one", "deployment/manager", ".spec.replicas} {..env[0].name"), "2 ADDED")
}

func TestProviderKeepsACountThatItDoesNotSet(t *testing.T) {
	s := startSmallProviders(t)
	const helper = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: helper}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`
	s.use(s.provider("one", "v1.0.0", helper))
	s.user.LCM(applyProviders("one")...)
	s.kubectl("-n", "one-system", "scale", "deployment/helper", "--replicas=3")
	s.use(s.provider("one", "v1.0.1", helper))
	for range 2 {
		s.user.LCM(applyProviders("one")...)
		s.equal("the count", s.field("one", "deployment/helper", ".spec.replicas"), "3")
	}
}
