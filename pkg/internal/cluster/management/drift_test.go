package management

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func parse(t *testing.T, text string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("in.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestDrift(t *testing.T) {
	t.Parallel()
	container := func(fields string) string {
		return "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a}\nspec: {template: {spec: {containers: [{" + fields + "}]}}}"
	}
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	tests := []struct {
		name, live, wanted string
		sameVersion        bool
		want               string
	}{
		{"added flag", container("args: [--v=2]"), container("args: [--v=2, --new]"), true, ""},
		{"changed flag", container("args: [--v=2]"), container("args: [--v=4]"), false, "Deployment/a: --v changes from 2 to 4"},
		{"removed flag", container("args: [--v=2]"), container(""), true, "Deployment/a: --v is removed"},
		{"flag removed by an upgrade", container("args: [--v=2]"), container(""), false, ""},
		{"feature gates count one by one",
			container(`args: ["--feature-gates=A=true,B=true,C=true"]`), container(`args: ["--feature-gates=B=true,A=false"]`), true,
			"Deployment/a: feature gate A changes from true to false; Deployment/a: feature gate C is removed"},
		{"secret variable", container("env: [{name: ACME_PASSWORD, value: old}]"), container("env: [{name: ACME_PASSWORD, value: new}]"),
			true, "Deployment/a: ACME_PASSWORD changes"},
		{"Secret's entry", secret + "data: {zone: YQ==}", secret + "stringData: {zone: b}", true, "Secret/a: zone changes"},
		{"Secret's entry in another encoding", secret + "data: {zone: YQ==}", secret + "stringData: {zone: a}", true, ""},
		{"args that are no list", container("args: 3"), container("args: [--v=2]"), true, ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			got := strings.Join(texts(drift(parse(t, test.live), parse(t, test.wanted), test.sameVersion)), "; ")
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
