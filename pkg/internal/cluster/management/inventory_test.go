package management

import "testing"

func TestSkipCertManager(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name, version, manager string
		external, want         bool
	}{
		{name: "absent"},
		{name: "external", version: "v1.0.0", manager: "helm", external: true, want: true},
		{name: "older", version: "v1.9.0", manager: "clusterctl"},
		{name: "newer", version: "v1.17.0", manager: "lcm", want: true},
		{name: "same, from clusterctl", version: "v1.16.0", manager: "clusterctl", want: true},
		{name: "same, from lcm", version: "v1.16.0", manager: "lcm"},
		{name: "unreadable version", version: "nightly", manager: "clusterctl"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			cluster := &Cluster{}
			if test.version != "" {
				entry := parse(t, "apiVersion: v1\nkind: Any\nmetadata: {name: a, managedFields: [{manager: "+test.manager+"}]}")
				cluster.Providers = []Installed{{Name: "cert-manager", Version: test.version, External: test.external, entry: entry}}
			}
			if got := cluster.SkipCertManager("v1.16.0"); got != test.want {
				t.Errorf("got %t, want %t", got, test.want)
			}
		})
	}
}

func TestUnready(t *testing.T) {
	t.Parallel()
	const available = `conditions: [{type: Available, status: "True"}`
	tests := []struct{ name, status, want string }{
		{"no status", "", "Deployment ns/a to become available"},
		{"unavailable", `conditions: [{type: Available, status: "False", message: no pods}]`,
			"Deployment ns/a to become available (no pods)"},
		{"rolled out", available + ", {type: Progressing, reason: NewReplicaSetAvailable}]", ""},
		{"paused", available + ", {type: Progressing, reason: DeploymentPaused}]", ""},
		{"rolling", available + ", {type: Progressing, reason: ReplicaSetUpdated}]", "Deployment ns/a to roll out (ReplicaSetUpdated)"},
		{"status of an older spec", available + "], observedGeneration: 1", "Deployment ns/a to roll out"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			const head = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: a, namespace: ns, generation: 2}\n"
			lack, why := unready(parse(t, head+"status: {"+test.status+"}"))
			if got := lack + why; got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestTroubleOf(t *testing.T) {
	for status, want := range map[string]string{
		"conditions: [{type: PodScheduled, status: 'False', message: no room}]":              " (no room)",
		"containerStatuses: [{image: 'a:1', state: {waiting: {reason: ContainerCreating}}}]": "",
		"containerStatuses: [{image: 'a:1', state: {waiting: {reason: ErrImagePull, message: not found}}}]": "" +
			" (ErrImagePull of the container image a:1: not found)",
	} {
		if got := troubleOf(parse(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nstatus: {"+status+"}")); got != want {
			t.Errorf("%s: got %q", status, got)
		}
	}
}
