package policy

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

const widget = "{apiVersion: x.io/v1, kind: Widget, metadata: {name: w, namespace: team, labels: {tier: gold}}, spec: {disk: {size: 5}}}\n"

// evaluate returns what a policy says to the creation of a widget beside some other objects, or to its update from old.
func evaluate(t *testing.T, policy, others, old string) []Violation {
	t.Helper()
	parse := func(text string) []*manifest.Object {
		objects, err := manifest.Parse("f", []byte(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		return objects
	}
	policies, err := read("policies/p.yaml", policy)
	if err != nil {
		t.Fatal(err)
	}
	request := Request{Object: parse(widget)[0], Resource: "widgets", Namespaced: true}
	request.Manifest = func(kind schema.GroupKind) []*manifest.Object {
		return slices.DeleteFunc(parse(others), func(object *manifest.Object) bool { return object.GroupKind() != kind })
	}
	if old != "" {
		request.Old = parse(old)[0]
	}
	return policies[0].Evaluate(t.Context(), request)
}

func TestWhatAPolicyMatches(t *testing.T) {
	matching := func(constraints string) string {
		return policyText("matchConstraints: {" + constraints + "}, " + alwaysFails)
	}
	edited := func(from, to string) string { return strings.Replace(widgets, from, to, 1) }
	namespace := func(env string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {env: " + env + "}}}"
	}
	always, inProd := matching(widgets), matching(widgets+", namespaceSelector: {matchLabels: {env: prod}}")
	limited := policyText(onWidgets+`paramKind: {apiVersion: x.io/v1, kind: Limit},
		validations: [{expression: "object.spec.disk.size <= params.most"}]`) +
		bindingText("validationActions: [Deny], paramRef: {name: l}")
	limit := func(metadata, most string) string {
		return "---\n{apiVersion: x.io/v1, kind: Limit, metadata: {" + metadata + "}, most: " + most + "}\n"
	}
	frozen := policyText(onWidgets + `validations: [{expression: "oldObject == null || object.spec == oldObject.spec"}]`)
	denied, unchecked := []Action{Deny}, []Action{Unchecked}
	for _, c := range []struct {
		name, policy, others, old string
		want                      []Action
	}{
		{name: "no binding denies", policy: always, want: denied},
		{name: "the gravest action", policy: always + bindingText("validationActions: [Audit, Warn]"), want: []Action{Warn}},
		{name: "audit", policy: always + bindingText("validationActions: [Audit]"), want: []Action{Audit}},
		{
			name:   "a binding narrows",
			policy: always + bindingText("validationActions: [Deny], matchResources: {"+edited("widgets", "gadgets")+"}"),
		},
		{name: "another resource", policy: matching(edited("widgets", "gadgets"))},
		{name: "another name", policy: matching(edited("resources:", "resourceNames: [v], resources:"))},
		{name: "only updates", policy: matching(edited("CREATE, ", ""))},
		{name: "an update", policy: matching(edited("CREATE, ", "")), old: widget, want: denied},
		{name: "excluded", policy: matching(widgets + ", " + edited("resourceRules", "excludeResourceRules"))},
		{name: "another version", policy: matching(edited("[v1]", "[v2]")), want: unchecked},
		{name: "exactly another version", policy: matching(edited("[v1]", "[v2]") + ", matchPolicy: Exact")},
		{name: "its labels", policy: matching(widgets + ", objectSelector: {matchLabels: {tier: gold}}"), want: denied},
		{name: "other labels", policy: matching(widgets + ", objectSelector: {matchLabels: {tier: tin}}")},
		{name: "an unknown namespace", policy: inProd, want: unchecked},
		{name: "a selected namespace", policy: inProd, others: namespace("prod"), want: denied},
		{name: "another namespace", policy: inProd, others: namespace("dev")},
		{
			name: "a namespace by name", want: denied,
			policy: matching(widgets + ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: team}}"),
		},
		{name: "a condition", policy: policyText(onWidgets + `matchConditions: [{name: a, expression: "false"}], ` + alwaysFails)},
		{name: "a parameter beside it", policy: limited + limit("name: l", "4"), want: denied},
		{name: "a parameter in the manifest", policy: limited, others: limit("name: l, namespace: team", "5")},
		{name: "a parameter elsewhere", policy: limited, others: limit("name: l, namespace: other", "4"), want: unchecked},
		{name: "no old object", policy: frozen},
		{name: "a changed object", policy: frozen, old: strings.Replace(widget, "5", "6", 1), want: denied},
		{name: "a broken expression", policy: policyText(onWidgets + `validations: [{expression: "1 +"}]`), want: denied},
		{name: "an ignored failure", policy: policyText(onWidgets + `failurePolicy: Ignore, validations: [{expression: "1 +"}]`)},
	} {
		var got []Action
		violations := evaluate(t, c.policy, c.others, c.old)
		for _, violation := range violations {
			got = append(got, violation.Action)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v, want the actions %v", c.name, violations, c.want)
		}
	}
}

func TestWhatAViolationSays(t *testing.T) {
	for _, c := range []struct {
		validations string
		want        Violation
	}{
		{`{expression: "has(object.spec) && object.spec.disk.size > 9", message: bad}`, Violation{Field: "spec.disk.size", Message: "bad"}},
		{`{expression: "object.kind.startsWith('x')", message: "bad. Fix: mend"}`, Violation{Field: "kind", Message: "bad", Fix: "mend"}},
		{`{expression: "object.kind == ''", message: "spec.files[0].path: bad"}`, Violation{Field: "spec.files[0].path", Message: "bad"}},
		{`{expression: "false", messageExpression: "'not ' + object.metadata.name"}`, Violation{Message: "not w"}},
		{`{expression: "true"}, {expression: "object.?spec.?a.hasValue()", message: bad}`, Violation{Field: "spec.a", Message: "bad"}},
	} {
		got := evaluate(t, policyText(onWidgets+"validations: ["+c.validations+"]"), "", "")
		if !slices.Equal(got, []Violation{c.want}) {
			t.Errorf("%s: got %+v, want %+v", c.validations, got, c.want)
		}
	}
}
