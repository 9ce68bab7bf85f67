package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func told(changes []Change) string {
	var lines []string
	for _, c := range changes {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(c.Risk, c.Change, c.Subject, c.Name, c.From, c.To)), " "))
	}
	return strings.Join(lines, "; ")
}

func TestCompare(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		before, after facts
		want          string
	}{
		{facts{{"version", ""}: "v1"}, facts{{"version", ""}: "v1"}, ""},
		{facts{{"version", ""}: "v1"}, facts{{"version", ""}: "v2"}, "changed version v1 v2"},
		{nil, facts{{"provider", ""}: "", {"variable", "A"}: required}, "added provider; added variable A required"},
		{facts{{"value", "A"}: "x" + unshown + "1"}, facts{{"value", "A"}: "x" + unshown + "2"}, "changed value A x x"},
		{facts{{"variable", "A"}: required}, facts{{"variable", "A"}: required, {"deprecation", "A"}: "x"}, "added deprecation A x"},
		{facts{{"variable", "A"}: required}, facts{{"variable", "A"}: "default a"}, "changed variable A required default a"},
		{facts{{"variable", "A"}: "default a"}, facts{{"variable", "A"}: "default b"}, "breaking changed variable A default a default b"},
		{facts{{"variable", "A"}: required, {"variable-rule", "A"}: "string"}, nil, "breaking dropped variable A required"},
		{facts{{"crd-version", "a"}: "served, stored"}, facts{{"crd-version", "a"}: served}, "changed crd-version a served, stored served"},
		{facts{{"crd-version", "a"}: served}, facts{{"crd-version", "a"}: "not served"},
			"breaking changed crd-version a served not served"},
		{facts{{"plan", "prod"}: "", {"policy", "size"}: ""}, facts{{"plan", "dev"}: ""},
			"security dropped policy size; breaking dropped plan prod; added plan dev"},
	} {
		if got := told(riskiestFirst(compare("acme", c.before, c.after))); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestPowers(t *testing.T) {
	t.Parallel()
	const (
		role    = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, rules: [%s]}"
		binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, " +
			"subjects: [{kind: ServiceAccount, name: s, namespace: x}], roleRef: {kind: ClusterRole, name: %s}}"
		pod = "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {containers: [{name: c, " +
			"livenessProbe: {periodSeconds: '${UNSET}'}, securityContext: {%s}}]}}}}"
		hook = "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: m}, " +
			"webhooks: [{name: w, rules: [{operations: [CREATE], apiGroups: [''], apiVersions: [v1], resources: [%s]}]}]}"
	)
	pods := func(verbs string) string { return "{apiGroups: [''], resources: [pods], verbs: [" + verbs + "]}" }
	for _, c := range [][4]string{
		{role, pods("get, list"), pods("list") + ", " + pods("get"), ""},
		{role, pods("get, list"), pods("get"), "changed right ClusterRole/r on pods get, list get"},
		{role, pods("get"), pods("'*'"), "security changed right ClusterRole/r on pods get *"},
		{role, pods("'*'"), pods("get"), "changed right ClusterRole/r on pods * get"},
		{role, "{apiGroups: [''], resources: [pods], resourceNames: [a], verbs: [get]}", pods("get"),
			"security added right ClusterRole/r on pods get; dropped right ClusterRole/r on pods named a get"},
		{binding, "r", "cluster-admin",
			"security changed right ClusterRoleBinding/b to ServiceAccount/x/s ClusterRole/r ClusterRole/cluster-admin"},
		{pod, "", "privileged: true", "security added privilege DaemonSet/d c is privileged"},
		{pod, "runAsNonRoot: true", "", "security added privilege DaemonSet/d c may run as root"},
		{hook, "pods", "secrets", "security changed webhook MutatingWebhook/w CREATE of pods in /v1; on failure Fail " +
			"CREATE of secrets in /v1; on failure Fail"},
	} {
		before, after := facts{}, facts{}
		before.addPowers(parse(t, fmt.Sprintf(c[0], c[1])))
		after.addPowers(parse(t, fmt.Sprintf(c[0], c[2])))
		if got := told(compare("", before, after)); got != c[3] {
			t.Errorf("got %q, want %q", got, c[3])
		}
	}
}

func TestNarrowings(t *testing.T) {
	t.Parallel()
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, " +
		"spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {properties: {spec: {%s}}}}}]}}"
	for _, c := range [][3]string{
		{"enum: [a]", "enum: [a, b]", ""},
		{"maximum: 3, required: [a]", "maximum: 4, description: new", ""},
		{"", "required: [a], properties: {a: {default: 1}}", ""},
		{"properties: {a: {}}", "x-kubernetes-preserve-unknown-fields: true", ""},
		{"enum: [a, b]", "enum: [a]", `changed crd-field a/v1 spec enum "a","b" "a"`},
		{"properties: {a: {}}", "", "dropped crd-field a/v1 spec.a"},
		{"", "required: [a]", "added crd-field a/v1 spec.a required true"},
		{"items: {maxLength: 9}", "items: {maxLength: 8}", "changed crd-field a/v1 spec[] maxLength 9 8"},
		{"additionalProperties: {type: string}", "additionalProperties: {type: integer}",
			"changed crd-field a/v1 spec.* type string integer"},
		{"", "x-kubernetes-validations: [{rule: self.a}]", "added crd-field a/v1 spec rule self.a"},
	} {
		got := told(narrowings(parse(t, fmt.Sprintf(crd, c[0]))[0], parse(t, fmt.Sprintf(crd, c[1]))[0]))
		if strings.TrimPrefix(got, Breaking+" ") != c[2] {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
