package contract

import (
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

func TestPrunable(t *testing.T) {
	const core, infrastructure = "cluster.x-k8s.io/v1beta2", "infrastructure.cluster.x-k8s.io/v1"
	ref := func(kind string) string {
		return "{apiGroup: infrastructure.cluster.x-k8s.io, kind: " + kind + ", name: a}"
	}
	rows := []struct {
		apiVersion, kind, name, spec string
		isPrunable                   bool
	}{
		{core, "Cluster", "a", "infrastructureRef: " + ref("AcmeCluster") + ", topology: {classRef: {name: a}}", true},
		{core, "ClusterClass", "a", "", false},
		{infrastructure, "AcmeCluster", "a", "identityRef: {kind: Secret, name: login}", false},
		{"controlplane." + core, "AcmeControlPlane", "a", "infrastructureRef: " + ref("AcmeMachineTemplate"), false},
		{infrastructure, "AcmeMachineTemplate", "a", "", true},
		{core, "MachinePool", "a", "template: {spec: {infrastructureRef: " + ref("AcmeMachinePool") + "}}", true},
		{infrastructure, "AcmeMachinePool", "a", "", true},
		{core, "MachineHealthCheck", "a", "", true},
		{"addons." + core, "ClusterResourceSet", "a", "resources: [{kind: Secret, name: login}, {kind: Secret, name: payload}]", true},
		{"v1", "Secret", "payload", "", true},
		{"v1", "Secret", "login", "", false},
		{"v1", "Secret", "files, labels: {" + hashedNameLabel + ": 'true'}", "", true},
		{"v1", "Secret", "named-by-a-patch", "", false},
		{"ipam." + core, "AcmePool", "a", "", false},
	}
	var documents []string
	for _, row := range rows {
		documents = append(documents,
			"{apiVersion: "+row.apiVersion+", kind: "+row.kind+", metadata: {name: "+row.name+"}, spec: {"+row.spec+"}}")
	}
	objects, err := manifest.Parse("", []byte(strings.Join(documents, "\n---\n")), nil)
	if err != nil {
		t.Fatal(err)
	}
	prunable := Prunable(objects)
	for i, object := range objects {
		if prunable[object.Key()] != rows[i].isPrunable {
			t.Errorf("%s: got %v", object, !rows[i].isPrunable)
		}
	}
}
