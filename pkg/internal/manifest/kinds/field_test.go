package kinds

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

const widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: acme.example
  names: {kind: Widget}
  scope: Cluster
  versions:
  - name: v0
  - name: v1
    schema:
      openAPIV3Schema:
        type: object
        properties:
          description: {type: string, description: A property with a keyword's name.}
          port: {x-kubernetes-int-or-string: true}
          sizes: {type: array, items: {type: integer}}
          tags: {type: object, additionalProperties: {type: string}}
          free: {x-kubernetes-preserve-unknown-fields: true}
          inner: {type: object, x-kubernetes-embedded-resource: true}
`

func parseObjects(t *testing.T, source string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test.yaml", []byte(source), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func TestFieldType(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		apiVersion, kind, path string
		want                   Type
	}{
		"string":                 {"acme.example/v1", "Widget", "description", String},
		"int or string":          {"acme.example/v1", "Widget", "port", IntOrString},
		"list item":              {"acme.example/v1", "Widget", "sizes.0", Other},
		"map entry":              {"acme.example/v1", "Widget", "tags.any", String},
		"free-form":              {"acme.example/v1", "Widget", "free", Undefined},
		"embedded metadata":      {"acme.example/v1", "Widget", "inner.metadata.name", String},
		"unknown field":          {"acme.example/v1", "Widget", "no.such", Undefined},
		"version without schema": {"acme.example/v0", "Widget", "port", Undefined},
		"unknown version":        {"acme.example/v2", "Widget", "port", Undefined},
		"metadata needs no CRD":  {"acme.example/v1", "Gadget", "metadata.labels.a", String},
		"built-in pointer":       {"apps/v1", "Deployment", "spec.replicas", Other},
		"built-in quantity":      {"v1", "Pod", "spec.containers.0.resources.limits.cpu", IntOrString},
		"built-in inline struct": {"v1", "Pod", "spec.volumes.0.secret.secretName", String},
		"built-in bytes":         {"v1", "Secret", "data.key", String},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			definitions, err := Define(parseObjects(t, widgetCRD))
			if err != nil {
				t.Fatal(err)
			}
			find := Finder(func(kind schema.GroupKind) (*Definition, error) { return Lookup(definitions, kind), nil })
			field, err := find.Field(schema.FromAPIVersionAndKind(tc.apiVersion, tc.kind), strings.Split(tc.path, "."))
			if err != nil {
				t.Fatal(err)
			}
			if got := field.Type(); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
