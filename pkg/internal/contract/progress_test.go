package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// clusterOf returns a cluster of core's kinds and a control plane. Each document may leave out its apiVersion.
func clusterOf(t *testing.T, documents ...string) *Cluster {
	t.Helper()
	text := ""
	for _, document := range append([]string{"kind: Cluster, metadata: {name: demo}"}, documents...) {
		text += "---\n{apiVersion: cluster.x-k8s.io/v1beta2, " + document + "}\n"
	}
	objects, err := manifest.Parse("test", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{}
	for _, object := range objects {
		switch object.GroupKind() {
		case kinds.Cluster:
			c.Object = object
		case kinds.MachineDeployment, kinds.MachinePool:
			c.Workers = append(c.Workers, object)
		case kinds.MachineSet:
			c.MachineSets = append(c.MachineSets, object)
		case kinds.Machine:
			c.Machines = append(c.Machines, object)
		default:
			c.ControlPlane = object
		}
	}
	// Each machine is named after the template that it was cloned from.
	c.ClonedFrom = map[string]string{}
	for _, machine := range c.Unjudged() {
		c.ClonedFrom[machine.GetName()] = machine.GetName()
	}
	return c
}

func TestPending(t *testing.T) {
	// The counters say that all is done, as they do right after a change.
	const workers = `kind: MachineDeployment, metadata: {name: md, uid: md, generation: 2},
  spec: {replicas: 1, template: {spec: {infrastructureRef: {name: new}}}},
  status: {observedGeneration: 2, replicas: 1, readyReplicas: 1, upToDateReplicas: 1}`
	set := func(name string) string {
		return fmt.Sprintf("kind: MachineSet, metadata: {name: %s, uid: %[1]s}, "+
			"spec: {template: {spec: {infrastructureRef: {name: %[1]s}}}}", name)
	}
	machine := func(set, ready string) string {
		return fmt.Sprintf(`kind: Machine,
  metadata: {name: %s-1, labels: {cluster.x-k8s.io/deployment-name: md}, ownerReferences: [{uid: %[1]s}]},
  status: {conditions: [{type: Ready, status: "%s"}]}`, set, ready)
	}
	pool := func(running string) string {
		return `kind: MachinePool, metadata: {name: pool, uid: pool}, spec: {replicas: 2, template: {spec: {version: v1.34.0}}},
  status: {replicas: 2, readyReplicas: 2, upToDateReplicas: 2, versions: [` + running + `]}`
	}
	managed := func(running string) string {
		return "kind: Managed, metadata: {name: plane, uid: plane}, spec: {version: v1.34.0}, status: {version: " + running + "}"
	}
	latePool := strings.Replace(pool("{version: v1.34.2-acme, replicas: 2}"), "v1.34.0", "v1.34.3", 1)
	ownPool := strings.Replace(latePool, "v1.34.3", "v1.34.3, bootstrap: {configRef: {name: config}}", 1)
	waiting := strings.Replace(workers, "spec: {replicas", "spec: {"+onDelete+", replicas", 1)
	const plane = "kind: Plane, metadata: {name: plane, uid: plane}, spec: {replicas: 1, infrastructureTemplate: {name: new}}"
	planeMachine := func(template, upToDate string) string {
		return fmt.Sprintf(`kind: Machine, metadata: {name: %s, ownerReferences: [{uid: plane}]},
  status: {conditions: [{type: Ready, status: "True"}, {type: UpToDate, status: "%s"}]}`, template, upToDate)
	}
	topology := func(observed int) string {
		return fmt.Sprintf(`kind: Cluster, metadata: {name: demo, generation: 2}, spec: {topology: {classRef: {name: class}}},
  status: {observedGeneration: 2, conditions: [{type: TopologyReconciled, status: "True", observedGeneration: %d}]}`, observed)
	}
	for _, c := range []struct {
		name    string
		objects []string
		want    string
	}{
		{"all new", []string{workers, set("new"), machine("new", "True")}, ""},
		{"counters lag", []string{workers, set("old"), machine("old", "True")}, "0 of 1 machine new"},
		{"an old machine is left", []string{workers, set("old"), set("new"), machine("old", "True"), machine("new", "True")},
			"1 to be deleted"},
		{"a new machine does not boot", []string{workers, set("new"), machine("new", "False")}, "Machine/new-1 to be ready"},
		{"the controller is behind", []string{strings.Replace(workers, "generation: 2", "generation: 3", 1)}, "to take up the change"},
		{"a pool has two versions", []string{pool("{version: v1.33.1, replicas: 1}, {version: v1.34.0, replicas: 1}")}, "to reach v1.34.0"},
		{"a pool has the version", []string{pool("{version: v1.34.0, replicas: 2}")}, ""},
		{"a service is behind", []string{managed("v1.33.9")}, "to reach v1.34.0"},
		{"a service picks a later patch", []string{managed("v1.34.2-eks.1")}, ""},
		{"a service reports no patch", []string{strings.Replace(managed("v1.34"), "v1.34.0", "v1.34.3", 1)}, ""},
		{"a service gives its pool an earlier patch", []string{managed("v1.34.0"), latePool}, ""},
		{"a pool with its own bootstrap lacks the patch", []string{ownPool}, "to reach v1.34.3"},
		{"a machine is cloned from the old template", []string{plane, planeMachine("old", "Unknown")}, "0 of 1 machine new"},
		{"a machine is cloned from the new template", []string{plane, planeMachine("new", "Unknown")}, ""},
		{"the control plane calls a machine outdated", []string{plane, planeMachine("new", "False")}, "0 of 1 machine new"},
		{"an outdated machine awaits deletion", []string{waiting, set("old"), machine("old", "True")}, "is OnDelete: old-1"},
		{"an emptied set still counts a machine", []string{set("old") + ", status: {replicas: 1}"}, "the last machine of MachineSet/old"},
		{"the control plane is missing", []string{"kind: Cluster, metadata: {name: demo}, spec: {controlPlaneRef: {name: a}}"}, "to exist"},
		{"the topology is behind", []string{topology(1)}, "to take up the changes"},
		{"the topology is reconciled", []string{topology(2)}, ""},
	} {
		if got := clusterOf(t, c.objects...).Pending(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
