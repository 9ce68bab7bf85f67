package management

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func objectOf(t *testing.T, text string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func TestLossesOf(t *testing.T) {
	t.Parallel()
	version := func(name string, isStorage bool, spec, status string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, "+
			"properties: {spec: {type: object, %s}, status: {type: object, properties: {%s}}}}}}", name, isStorage, spec, status)
	}
	crd := func(strategy string, versions ...string) *manifest.Object {
		return objectOf(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: disks.acme}, spec: "+
			"{group: acme, names: {kind: Disk}, conversion: {strategy: "+strategy+"}, versions: ["+strings.Join(versions, ", ")+"]}}")
	}
	const (
		few  = "properties: {size: {type: integer}, parts: {type: array, items: {type: object}}}"
		many = "properties: {size: {type: integer}, mode: {type: string, default: fast}, " +
			"parts: {type: array, items: {type: object, properties: {tags: {type: array, items: {type: string}}}}}}"
		pruned = " would be pruned from Disk team/a"
	)
	live, older := crd("None", version("v2", true, many, "seen: {type: boolean}")), crd("None", version("v2", true, few, ""))
	both := []string{version("v1", true, few, ""), version("v2", false, many, "")}
	tests := []struct {
		name                 string
		older                *manifest.Object
		fields, data, status string
	}{
		{"no kind, and no object", nil, "", "", ""},
		{"no kind", nil, "spec: {}", "there is no CRD disks.acme for Disk team/a", ""},
		{"no version", crd("None", both[0]), "spec: {}", "disks.acme lacks v2, the stored version of Disk team/a", ""},
		{"known fields", older, "spec: {size: 1, parts: [{}]}", "", ""},
		{"a default", older, "spec: {mode: fast}", "", ""},
		{"another value than the default", older, "spec: {mode: slow}", "spec.mode" + pruned, ""},
		{"within a list", older, "spec: {parts: [{}, {tags: [a, b]}]}", "spec.parts[1].tags" + pruned, ""},
		{"a status", older, "status: {seen: false}", "", "status.seen of Disk"},
		{"open schema", crd("None", version("v2", true, "x-kubernetes-preserve-unknown-fields: true", "")), "spec: {mode: slow}", "", ""},
		{"an older storage version", crd("None", both...), "spec: {mode: slow}", "spec.mode" + pruned, ""},
		{"an older storage version with a webhook", crd("Webhook", both...), "spec: {mode: slow}", "", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var objects []*manifest.Object
			if test.fields != "" {
				const head = "{apiVersion: acme/v2, kind: Disk, metadata: {name: a, namespace: team}, "
				objects = append(objects, objectOf(t, head+test.fields+"}"))
			}
			got, err := lossesOf(live, test.older, objects)
			if err != nil || strings.Join(got.data, "|") != test.data || strings.Join(got.status, "|") != test.status {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}
