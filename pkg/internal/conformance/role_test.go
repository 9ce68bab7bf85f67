package conformance

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func parse(t *testing.T, text string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("in.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

const crdHead = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"

func TestPickVersion(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name, labels, declared, contract string
		version                          any
	}{
		{"newest contract", "cluster.x-k8s.io/v1beta1: v1, cluster.x-k8s.io/v1beta2: v1alpha1", v1beta1, v1beta2, "v1alpha1"},
		{"highest version in the label", "cluster.x-k8s.io/v1beta1: v1_v1alpha1", "", v1beta1, "v1"},
		{"label of a missing version", "cluster.x-k8s.io/v1beta2: v9", "", v1beta2, nil},
		{"no label takes the declared contract", "", v1beta1, v1beta1, "v2"},
		{"empty label and nothing declared", `cluster.x-k8s.io/v1beta1: ""`, "", v1beta2, "v2"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			const spec = "spec: {versions: [{name: v1alpha1}, {name: v1}, {name: v2, storage: true}]}"
			c := &crd{Object: parse(t, crdHead+"metadata: {name: a, labels: {"+test.labels+"}}\n"+spec)[0]}
			c.pickVersion(test.declared)
			if c.contract != test.contract || c.version["name"] != test.version {
				t.Errorf("got %s, %v; want %s, %v", c.contract, c.version["name"], test.contract, test.version)
			}
		})
	}
}

func TestRoleAt(t *testing.T) {
	t.Parallel()
	tests := []struct {
		name, kind, path string
		want             role
	}{
		{"cluster's infrastructure", "Cluster", "infrastructureRef", infraCluster},
		{"cluster's control plane", "Cluster", "controlPlaneRef", controlPlane},
		{"machine's infrastructure", "Machine", "infrastructureRef", infraMachine},
		{"deployment's bootstrap", "MachineDeployment", "template.spec.bootstrap.configRef", bootstrapConfig},
		{"pool's infrastructure", "MachinePool", "template.spec.infrastructureRef", infraPool},
		{"class's infrastructure", "ClusterClass", "infrastructure.templateRef", infraCluster},
		{"class's control plane", "ClusterClass", "controlPlane.ref", controlPlane},
		{"class's control plane machines", "ClusterClass", "controlPlane.machineInfrastructure.templateRef", infraMachine},
		{"class's pool", "ClusterClass", "workers.machinePools.0.infrastructure.templateRef", infraPool},
		{"class's pool bootstrap", "ClusterClass", "workers.machinePools.0.bootstrap.templateRef", bootstrapConfig},
		{"class's remediation", "ClusterClass", "controlPlane.healthCheck.remediation.templateRef", ""},
		{"class's path in another kind", "Cluster", "infrastructure.templateRef", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			object := manifest.New(map[string]any{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": test.kind})
			if got := roleAt(object, strings.Split(test.path, ".")); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
