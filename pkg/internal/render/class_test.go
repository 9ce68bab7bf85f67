package render

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

const classAndCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: acme}
spec: {variables: [{name: v, schema: {openAPIV3Schema: %s}}]}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
spec: {topology: {classRef: {name: %s}, variables: [{name: v, value: %s}]}}
`

func TestTypeTopologyVariables(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		schema, class, value string
		below                []string
		want                 any
	}{
		"string":           {"{type: string}", "acme", "123", nil, "123"},
		"integer":          {"{type: integer}", "acme", "123", nil, int64(123)},
		"property":         {"{properties: {a: {type: string}}}", "acme", "{a: 123}", []string{"a"}, "123"},
		"list item":        {"{items: {type: string}}", "acme", "[123]", []string{"0"}, "123"},
		"map entry":        {"{additionalProperties: {type: string}}", "acme", "{a: 123}", []string{"a"}, "123"},
		"unknown property": {"{properties: {b: {type: string}}}", "acme", "{a: 123}", []string{"a"}, int64(123)},
		"another class":    {"{type: string}", "other", "123", nil, int64(123)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			objects, err := manifest.Parse("f", fmt.Appendf(nil, classAndCluster, tc.schema, tc.class, tc.value), nil)
			if err != nil {
				t.Fatal(err)
			}
			path := append(manifest.Path{"spec", "topology", "variables", "0", "value"}, tc.below...)
			objects[1].Slots = []manifest.Slot{{Path: path, Untyped: "123"}}
			typeTopologyVariables(objects)
			if got := path.In(objects[1].Object); !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %#v, want %#v", got, tc.want)
			}
		})
	}
}
