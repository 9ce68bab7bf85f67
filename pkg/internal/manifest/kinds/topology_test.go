package kinds

import (
	"fmt"
	"testing"
)

func TestClassOf(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		kind, topology string
		want           [2]string
	}{
		"v1beta1":       {"Cluster", "{class: a, classNamespace: b}", [2]string{"a", "b"}},
		"v1beta2":       {"Cluster", "{classRef: {name: a, namespace: b}}", [2]string{"a", "b"}},
		"classRef wins": {"Cluster", "{class: old, classRef: {name: a}}", [2]string{"a", ""}},
		"wrong shape":   {"Cluster", "[a]", [2]string{}},
		"other kind":    {"Machine", "{class: a}", [2]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := fmt.Sprintf("{apiVersion: cluster.x-k8s.io/v1beta2, kind: %s, spec: {topology: %s}}", tc.kind, tc.topology)
			class, namespace := ClassOf(parseObjects(t, source)[0])
			if got := [2]string{class, namespace}; got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
