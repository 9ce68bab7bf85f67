package contract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// summary writes changes as "GROUP EFFECT COUNT, ...".
func summary(changes []MachineChange) string {
	var parts []string
	for _, change := range changes {
		part := fmt.Sprint(change.Group.Name, " ", change.Effect, " ", change.Count)
		if change.KeepsImage {
			part += " on the same image"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// A machinesCase edits some documents with given for the state before, and then with change for the state after.
type machinesCase struct {
	name, given, change string
	rule                TemplateRule
	want                string
}

func runMachines(t *testing.T, documents []string, state func([]*manifest.Object) State, cases []machinesCase) {
	t.Helper()
	for _, c := range cases {
		before := edited(t, documents, c.given)
		got := summary(Machines(state(parse(t, before...)), state(parse(t, edited(t, before, c.change)...)), c.rule))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func unexpanded(objects []*manifest.Object) State { return State{Objects: objects} }

const (
	onDelete = "rollout: {strategy: {type: OnDelete}}"
	maxSize  = AutoscalerPrefix + "max-size: '3'"
	limits   = "annotations: {" + AutoscalerPrefix + "min-size: '1', " + maxSize + "}"
)

func TestMachinesOfControlPlane(t *testing.T) {
	const managed = "machineTemplate => network; replicas: 3, => "
	runMachines(t, plain, unexpanded, []machinesCase{
		{name: "nothing", rule: Rename},
		{name: "a version", change: "v1.33.0 => v1.34.0", want: "cp replace 3 on the same image"},
		{name: "a suffix", change: "v1.33.0 => v1.33.0+acme2", want: "cp replace 3 on the same image"},
		{name: "a version and an image", change: "v1.33.0 => v1.34.0; image: one => image: two", rule: Rename, want: "cp replace 3"},
		{name: "an unknown field", change: "cp: 0 => cp: 1", want: "cp replace 3"},
		{
			name:   "fields that change in place",
			change: "cp: 0 => cp: 0, remediation: {}, kubeadmConfigSpec: {clusterConfiguration: {dns: a}}",
		},
		{name: "more", change: "replicas: 3 => replicas: 5"},
		{name: "fewer", change: "replicas: 3 => replicas: 1", want: "cp delete 2"},
		{name: "a restart", change: "cp: 0 => cp: 0, rollout: {after: now}", want: "cp replace 3"},
		{name: "a restart is taken out", given: "cp: 0 => rolloutAfter: now", change: "rolloutAfter: now => "},
		{name: "certificates", change: "cp: 0 => cp: 0, rollout: {before: {certificatesExpiryDays: 9}}", want: "cp may-replace 3"},
		{name: "a service's version", given: managed, change: "v1.33.0 => v1.34.0", want: "cp managed 0"},
		{
			name:  "a service's own field",
			given: managed + "; version: v1.33 => acmeVersion: v1.33", change: "33 => 34", want: "cp managed 0",
		},
		{name: "a service's setting", given: managed, change: "cp: 0 => cp: 1"},
		{name: "the Cluster is deleted", change: "Cluster/ => DROP/", want: "cp delete 3, md delete 4, mp delete 2"},
		{name: "a service's Cluster is deleted", given: managed, change: "Cluster/ => DROP/", want: "md delete 4, mp delete 2"},
	})
}

func TestMachinesOfWorkers(t *testing.T) {
	const uncounted = "replicas: 4, => "
	runMachines(t, plain, unexpanded, []machinesCase{
		{name: "a version", change: "v1.32.0 => v1.33.0", want: "md replace 4"},
		{name: "a zone", change: "v1.32.0 => v1.32.0, failureDomain: b", want: "md replace 4"},
		{name: "a field that changes in place", change: "v1.32.0 => v1.32.0, minReadySeconds: 5"},
		{name: "a restart", change: "md: 0 => rollout: {after: now}", want: "md replace 4"},
		{name: "another template", change: "MachineTemplate, name: md => MachineTemplate, name: cp", want: "md replace 4"},
		{name: "a template keeps its name", change: "small => big"},
		{name: "a template gets a successor", change: "small => big", rule: Rename, want: "md replace 4"},
		{name: "a nested template keeps its name", change: "blue => red"},
		{name: "a nested template gets a successor", change: "blue => red", rule: Rename, want: "md replace 4"},
		{name: "templates in a circle", given: "blue => blue, machineTemplate: {name: md}", rule: Rename},

		{name: "fewer", change: "replicas: 4 => replicas: 0", want: "md delete 4"},
		{name: "fewer and new", change: "replicas: 4 => replicas: 1; v1.32.0 => v1.33.0", want: "md replace 1, md delete 3"},
		{name: "more and new", change: "replicas: 4 => replicas: 9; v1.32.0 => v1.33.0", want: "md replace 4"},
		{name: "none to replace", given: "replicas: 4 => replicas: 0", change: "v1.32.0 => v1.33.0"},
		{name: "deleted", change: "MachineDeployment/ => DROP/", want: "md delete 4"},
		{name: "none to delete", given: "replicas: 4 => replicas: 0", change: "MachineDeployment/ => DROP/"},
		{name: "the count is taken out", change: uncounted, want: "md delete 3"},
		{name: "the autoscaler takes over", change: uncounted + "; metadata: {} => metadata: {" + limits + "}", want: "md delete 1"},
		{
			name:   "one limit is none",
			change: uncounted + "; metadata: {} => metadata: {annotations: {" + maxSize + "}}", want: "md delete 3",
		},
		{name: "an unknown count is replaced", given: uncounted, change: "v1.32.0 => v1.33.0", want: "md replace 0"},
		{name: "an unknown count becomes none", given: uncounted, change: "md: 0 => replicas: 0", want: "md delete 0"},

		{name: "OnDelete", given: "md: 0 => " + onDelete, change: "v1.32.0 => v1.33.0", want: "md on-delete 4"},
		{name: "OnDelete ends", given: "md: 0 => " + onDelete, change: "OnDelete => RollingUpdate", want: "md may-replace 4"},
		{
			name:  "OnDelete ends with a change",
			given: "md: 0 => " + onDelete, change: onDelete + " => md: 0; 1.32 => 1.33", want: "md replace 4",
		},

		{name: "a pool's infrastructure", change: "disk: 10 => disk: 20", rule: Rename, want: "mp may-replace 2"},
		{name: "a pool's config keeps its name", change: "ntp: a => ntp: b", want: "mp may-replace 2"},
		{name: "a pool's config gets a successor", change: "ntp: a => ntp: b", rule: Rename, want: "mp replace 2"},
		{name: "a pool's zones", change: "mp: 0 => failureDomains: [a]", want: "mp may-replace 2"},
		{name: "a provider sizes its pool", change: "replicas: 2, => ; " +
			"mp: spec: {cluster => mp: metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: a}}, spec: {cluster"},
	})
}

func TestMachinesByEstimate(t *testing.T) {
	const version, noClass = "v1.33.0 => v1.34.0", "ClusterClass/ => DROP/"
	runMachines(t, classy, unexpanded, []machinesCase{
		{name: "nothing"},
		{name: "a version", change: version, want: "demo replace 3, demo-a replace 4"},
		{name: "a variable", change: "value: a => value: b", want: "demo may-replace 3, demo-a may-replace 4"},
		{name: "a template", change: "small => big", want: "demo-a replace 4"},
		{name: "only a template's name", change: "name: md => name: other; Template/md => Template/other"},
		{name: "only the class's name", change: "name: class => name: other; Class/class => Class/other"},
		{name: "another class, unseen", given: noClass, change: "name: class => name: b", want: "demo may-replace 3, demo-a may-replace 4"},
		{name: "the class leaves the manifest", change: noClass},
		{name: "a patch of the workers", change: "first => second", want: "demo-a may-replace 4"},
		{name: "a patch selects more", change: "[w] => [w, other]"},
		{name: "the entry's zone", change: "entry: 0 => failureDomain: b", want: "demo-a replace 4"},
		{name: "the class's zone", change: "definition: 0 => failureDomain: b", want: "demo-a replace 4"},
		{name: "a default that the entry overrides", given: "entry: 0 => failureDomain: a", change: "definition: 0 => failureDomain: b"},
		{name: "fewer", change: "replicas: 3 => replicas: 1; replicas: 4 => replicas: 3", want: "demo delete 2, demo-a delete 1"},
		{name: "an entry is renamed", change: "name: a, => name: b,", want: "demo-a delete 4"},
		{name: "the Cluster is deleted", change: "Cluster/ => DROP/", want: "demo delete 3, demo-a delete 4"},
		{name: "OnDelete", given: "definition: 0 => " + onDelete, change: "small => big", want: "demo-a on-delete 4"},
		{name: "OnDelete ends", given: "entry: 0 => " + onDelete, change: onDelete + " => ", want: "demo-a may-replace 4"},
		{name: "a service", given: "machineInfrastructure => other", change: version, want: "demo managed 0, demo-a replace 4"},
	})
}

const followsTopology = "metadata: {labels: {" + topologyPrefix + "owned: '', " + topologyPrefix + "deployment-name: a}}"

func TestMachinesOfLiveTopology(t *testing.T) {
	live := append(slices.Clone(classy), "MachineDeployment/live: "+followsTopology+", spec: {clusterName: demo, replicas: 7, md: 0}")
	const autoscaled = "replicas: 4 => metadata: {" + limits + "}"
	runMachines(t, live, unexpanded, []machinesCase{
		{name: "the group has the count", given: autoscaled, change: "small => big", want: "live replace 7"},
		{name: "the group is resized", given: autoscaled, change: "replicas: 7 => replicas: 3", want: "live delete 4"},
		{name: "OnDelete", given: "md: 0 => " + onDelete, change: "small => big", want: "live on-delete 4"},
		{
			name: "OnDelete ends with a change", given: "md: 0 => " + onDelete, want: "live replace 4",
			change: "small => big; entry: 0 => rollout: {strategy: {type: RollingUpdate}}",
		},
	})
}

func TestMachinesByExpansion(t *testing.T) {
	// Core is played by copying the workers' template, with a patch that reads no variable.
	expanded := func(objects []*manifest.Object) State {
		made := parse(t, "Cluster/demo: spec: {controlPlaneRef: "+ref("AcmePlane/made-cp")+"}",
			"AcmePlane/made-cp: spec: {infrastructureRef: "+ref("AcmeMachineTemplate/cp")+"}",
			"MachineDeployment/made: "+followsTopology+
				", spec: {template: {spec: {infrastructureRef: "+ref("AcmeMachineTemplate/copy")+"}}}",
			"AcmeMachineTemplate/copy: ")
		made[3].Object["spec"] = objects[4].Object["spec"]
		return State{Objects: objects, Made: map[manifest.Key][]*manifest.Object{objects[0].Key(): made}}
	}
	runMachines(t, classy, expanded, []machinesCase{
		{name: "a variable that reaches nothing", change: "value: a => value: b"},
		{name: "a template", change: "small => big", want: "made replace 4"},
		{name: "a nested template keeps its name", change: "blue => red"},
		{name: "a nested template gets a successor", change: "blue => red", rule: Rename, want: "made replace 4"},
	})
}
