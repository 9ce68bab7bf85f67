package validate

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.acme.example}
spec:
  group: acme.example
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [size]
            x-kubernetes-validations: [{rule: self.size < 10, message: too large}]
            properties:
              size: {type: integer}
              tier: {type: string, enum: [small, large]}
              password: {type: string, minLength: 20}
`

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("in.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestManifest(t *testing.T) {
	t.Parallel()
	definitions, err := kinds.Define(parse(t, widgetCRD))
	if err != nil {
		t.Fatal(err)
	}
	crds := kinds.Searcher(func(kind schema.GroupKind) (kinds.Search, error) {
		return kinds.Search{Definition: kinds.Lookup(definitions, kind), Seen: definitions}, t.Context().Err()
	})
	const (
		widget    = "apiVersion: acme.example/v1\nkind: Widget\nmetadata: {name: a}\n"
		secret    = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	)
	tests := []struct {
		name, text string
		// want is LEVEL RULE FIELD NEAREST of the only finding, or "" for none.
		want string
	}{
		{"valid custom resource", widget + "spec: {size: 1}", ""},
		{"misspelt field", widget + "spec: {size: 1, tierr: small}", "error unknown-field spec.tierr tier"},
		{"missing field", widget + "spec: {}", "error schema spec.size"},
		{"wrong type", widget + "spec: {size: big}", "error schema spec.size"},
		{"value outside an enum", widget + "spec: {size: 1, tier: smal}", "error schema spec.tier small"},
		{"CEL rule", widget + "spec: {size: 10}", "error schema spec"},
		{"invalid password", widget + "spec: {size: 1, password: hunter2}", "error schema spec.password"},
		{"unserved version", "apiVersion: acme.example/v2\nkind: Widget\nmetadata: {name: a}", "error api-version apiVersion v1"},
		{"misspelt kind", "apiVersion: acme.example/v1\nkind: Widgett\nmetadata: {name: a}", "warning unknown-kind kind Widget"},
		{"misspelt built-in kind", "apiVersion: v1\nkind: Secrett\nmetadata: {name: a}", "error unknown-kind kind Secret"},
		{"removed API", "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata: {name: a}", "error api-version apiVersion"},
		{"dot in a namespace's name", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a.b}", "error metadata metadata.name"},
		{"colon in a role's name", "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: 'a:b'}", ""},
		{"bad base64", secret + "data: {key: 'hunter2!'}", "error schema data.key"},
		{"TLS Secret without its key", secret + "type: kubernetes.io/tls\nstringData: {tls.crt: x}", "error schema data[tls.key]"},
		{"basic auth needs one key", secret + "type: kubernetes.io/basic-auth\nstringData: {password: x}", ""},
		{"number in a ConfigMap", configMap + "data: {port: 80}", "error schema data.port"},
		{"key in data and binaryData", configMap + "data: {k: x}\nbinaryData: {k: eA==}", "error schema data[k]"},
		{"object twice", configMap + "---\n" + configMap, "warning duplicate"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			result, err := new(Validator).Manifest(t.Context(), Request{Objects: parse(t, test.text), CRDs: crds})
			findings := result.Findings
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range findings {
				got = append(got, strings.TrimSpace(strings.Join([]string{f.Level, f.Rule, f.Field, f.Nearest}, " ")))
				if strings.Contains(f.String(), "hunter2") {
					t.Errorf("the finding shows a secret: %s", f)
				}
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q; findings: %v", got, test.want, findings)
			}
		})
	}
}
