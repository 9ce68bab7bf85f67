package policy

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

const (
	group       = "apiVersion: admissionregistration.k8s.io/v1"
	widgets     = `resourceRules: [{apiGroups: [x.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [widgets]}]`
	onWidgets   = "matchConstraints: {" + widgets + "}, "
	alwaysFails = `validations: [{expression: "false", message: refused}]`
)

// policyText and bindingText return a document for the policy p, with the fields of its spec in YAML's flow style.
func policyText(spec string) string {
	return "---\n{" + group + ", kind: ValidatingAdmissionPolicy, metadata: {name: p}, spec: {" + spec + "}}\n"
}

func bindingText(spec string) string {
	return "---\n{" + group + ", kind: ValidatingAdmissionPolicyBinding, metadata: {name: b}, spec: {policyName: p, " + spec + "}}\n"
}

func read(name, text string) ([]*Policy, error) {
	return Read("bundle", fileset.Set{name: fileset.Bytes([]byte(text))}, "policies/")
}

func TestRead(t *testing.T) {
	valid := policyText(onWidgets + alwaysFails)
	const file = "policies/p.yaml"
	for _, c := range []struct {
		name, file, text string
		want             int
		wantErr          string
	}{
		{name: "a policy", file: "policies/deep/p.YML", text: valid, want: 1},
		{name: "a binding before its policy", file: file, text: bindingText("validationActions: [Warn]") + valid, want: 1},
		{name: "another folder", file: "plans/p.yaml", text: valid},
		{name: "another ending", file: "policies/p.md", text: valid},
		{name: "a cloud's own policy", file: "policies/iam.json", text: `{"Statement": []}`},
		{name: "broken YAML", file: file, text: "kind: ValidatingAdmissionPolicy\nspec: [", wantErr: file},
		{name: "a misspelt field", file: file, text: policyText(onWidgets + "validation: []"), wantErr: `unknown field "spec.validation"`},
		{name: "no rules", file: file, text: policyText(alwaysFails), wantErr: "has no spec.matchConstraints.resourceRules"},
		{name: "a lone binding", file: file, text: bindingText("validationActions: [Deny]"), wantErr: "which the bundle lacks"},
		{name: "no action", file: file, text: valid + bindingText(""), wantErr: "must list Deny, Warn or Audit"},
		{name: "a bad action", file: file, text: valid + bindingText("validationActions: [deny]"), wantErr: "must list Deny"},
	} {
		policies, err := read(c.file, c.text)
		if len(policies) != c.want || (err != nil) != (c.wantErr != "") || err != nil && !strings.Contains(err.Error(), c.wantErr) {
			t.Errorf("%s: got %d policies and %v, want %d and %q", c.name, len(policies), err, c.want, c.wantErr)
		}
	}
}

func TestCheck(t *testing.T) {
	for spec, compiles := range map[string]bool{
		alwaysFails: true,
		`variables: [{name: a, expression: "1"}], validations: [{expression: "variables.a > 0"}]`: true,
		`validations: [{expression: "1 +"}]`:                                                      false,
		`validations: [{expression: "params.a"}]`:                                                 false,
		`validations: [{expression: "true", messageExpression: "1 +"}]`:                           false,
		`variables: [{name: a, expression: "1 +"}], ` + alwaysFails:                               false,
		`matchConditions: [{name: a, expression: "1 +"}], ` + alwaysFails:                         false,
	} {
		policies, err := read("policies/p.yaml", policyText(onWidgets+spec))
		if err != nil {
			t.Fatal(err)
		}
		if err := policies[0].Check(); (err == nil) != compiles {
			t.Errorf("%s: got %v", spec, err)
		}
	}
}
