package management

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestRestartReaders(t *testing.T) {
	t.Parallel()
	const volume = "volumes: [{secret: {secretName: login}}]"
	tests := []struct{ name, namespace, pending, pod, password, want string }{
		{"env", "a", "", "initContainers: [{env: [{valueFrom: {secretKeyRef: {name: login}}}]}]", "new", "Secret/login"},
		{"envFrom", "a", "", "containers: [{envFrom: [{secretRef: {name: login}}]}]", "new", "Secret/login"},
		{"volume", "a", "", volume, "new", "Secret/login"},
		{"projected volume", "a", "", "volumes: [{projected: {sources: [{secret: {name: login}}]}}]", "new", "Secret/login"},
		{"same data", "a", "", volume, "old", ""},
		{"another namespace", "b", "", volume, "new", ""},
		{"a ConfigMap of that name", "a", "", "volumes: [{name: login, configMap: {name: login}}]", "new", ""},
		{"pull secret", "a", "", "imagePullSecrets: [{name: login}]", "new", ""},
		{"left by an earlier run", "a", "Secret/login", volume, "old", "Secret/login"},
		{"left, and changed again", "a", "ConfigMap/x Secret/login", volume, "new", "ConfigMap/x Secret/login"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			secret := func(password string) *manifest.Object {
				return objectOf(t, "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: a}, data: {password: "+password+"}}")
			}
			// It is another provider's, so the change has no step for it.
			workload := objectOf(t, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: m, namespace: "+test.namespace+
				", annotations: {"+pendingPrefix+"acme: '"+test.pending+"'}}, spec: {template: {spec: {"+test.pod+"}}}}")
			wanted := secret(test.password)
			change := Change{Name: "acme", Steps: []Step{{Verb: Update, Object: wanted, live: secret("old"), preview: wanted}}}
			change.restartReaders([]*manifest.Object{workload})
			var got []string
			for _, restart := range change.Restarts {
				got = append(got, restart.Sources...)
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestUnrolled(t *testing.T) {
	t.Parallel()
	for fields, isDone := range map[string]bool{
		"status: {observedGeneration: 1, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}": false,
		"status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}": false,
		"status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}": true,
		"spec: {replicas: 2}, status: {observedGeneration: 2, updatedReplicas: 2, availableReplicas: 1}":            false,
		"spec: {replicas: 2}, status: {observedGeneration: 2, updatedReplicas: 2, availableReplicas: 2}":            true,
		"spec: {replicas: 2, updateStrategy: {type: OnDelete}}":                                                     true,
	} {
		got := unrolled(objectOf(t, "{apiVersion: apps/v1, kind: Set, metadata: {name: a, generation: 2}, "+fields+"}"))
		if (got == "") != isDone {
			t.Errorf("%s: got %q", fields, got)
		}
	}
}
