package contract

import (
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// parse reads documents such as "Secret/a: data: {}" into the namespace ns. Kinds that start with Acme are a provider's, and
// those that start with Boot another's.
func parse(t *testing.T, documents ...string) (objects []*manifest.Object) {
	t.Helper()
	for _, document := range documents {
		head, content, _ := strings.Cut(document, ": ")
		kind, name, _ := strings.Cut(head, "/")
		version := "cluster.x-k8s.io/v1beta2"
		switch {
		case slices.Contains([]string{"Secret", "ConfigMap", "PodTemplate"}, kind):
			version = "v1"
		case strings.HasPrefix(kind, "Acme"):
			version = "acme.example/v1"
		case strings.HasPrefix(kind, "Boot"):
			version = "boot.example/v1"
		}
		parsed, err := manifest.Parse(head, []byte("{apiVersion: "+version+", kind: "+kind+", "+content+"}"), nil)
		if err != nil {
			t.Fatal(err)
		}
		parsed[0].SetNamespace("ns")
		parsed[0].SetName(name)
		objects = append(objects, parsed[0])
	}
	return objects
}

// ref returns the reference to KIND/NAME of one of those providers.
func ref(target string) string {
	kind, name, _ := strings.Cut(target, "/")
	return "{apiGroup: " + strings.ToLower(kind[:4]) + ".example, kind: " + kind + ", name: " + name + "}"
}

// edited returns documents after edits such as "old => new; other => ". Each replaces all matches, and must have one.
// A document that becomes DROP/NAME is left out.
func edited(t *testing.T, documents []string, edits string) []string {
	t.Helper()
	text := strings.Join(documents, "\x00")
	for edit := range strings.SplitSeq(edits, "; ") {
		old, now, _ := strings.Cut(edit, " => ")
		if !strings.Contains(text, old) {
			t.Fatalf("nothing matches %q", old)
		}
		text = strings.ReplaceAll(text, old, now)
	}
	return slices.DeleteFunc(strings.Split(text, "\x00"), func(document string) bool { return strings.HasPrefix(document, "DROP") })
}

// plain is a cluster without a class. Keys such as cp and md mark the places at which a test adds fields.
var plain = []string{
	"Cluster/demo: spec: {controlPlaneRef: " + ref("AcmePlane/cp") + "}",
	"AcmePlane/cp: spec: {replicas: 3, version: v1.33.0, machineTemplate: {spec: {infrastructureRef: " +
		ref("AcmeMachineTemplate/cp") + "}}, cp: 0}",
	"AcmeMachineTemplate/cp: spec: {image: one}",
	"MachineDeployment/md: metadata: {}, spec: {clusterName: demo, replicas: 4, md: 0, template: {spec: {version: v1.32.0, " +
		"infrastructureRef: " + ref("AcmeMachineTemplate/md") + ", bootstrap: {configRef: " + ref("BootConfigTemplate/md") + "}}}}",
	"AcmeMachineTemplate/md: spec: {size: small, dataTemplate: {name: data}}",
	"AcmeDataTemplate/data: spec: {network: blue}",
	"BootConfigTemplate/md: spec: {files: [{contentFrom: {secret: {name: md-acme-json}}}]}",
	"MachinePool/mp: spec: {clusterName: demo, replicas: 2, mp: 0, template: {spec: {" +
		"infrastructureRef: " + ref("AcmeMachinePool/mp") + ", bootstrap: {configRef: " + ref("BootConfig/mp") + "}}}}",
	"AcmeMachinePool/mp: spec: {disk: 10}",
	"BootConfig/mp: spec: {ntp: a}",
}

// classy is a cluster with a class.
var classy = []string{
	"Cluster/demo: spec: {topology: {classRef: {name: class}, version: v1.33.0, variables: [{name: v, value: a}], " +
		"controlPlane: {replicas: 3}, workers: {machineDeployments: [{name: a, class: w, replicas: 4, entry: 0}]}}}",
	"ClusterClass/class: spec: {controlPlane: {templateRef: " + ref("AcmePlaneTemplate/cp") +
		", machineInfrastructure: {templateRef: " + ref("AcmeMachineTemplate/cp") + "}}, " +
		"workers: {machineDeployments: [{class: w, definition: 0, " +
		"infrastructure: {templateRef: " + ref("AcmeMachineTemplate/md") + "}}]}, " +
		"patches: [{definitions: [{selector: {matchResources: {machineDeploymentClass: {names: [w]}}}, jsonPatches: [first]}]}]}",
	"AcmePlaneTemplate/cp: spec: {}",
	"AcmeMachineTemplate/cp: spec: {image: one}",
	"AcmeMachineTemplate/md: spec: {size: small, dataTemplate: {name: data}}",
	"AcmeDataTemplate/data: spec: {network: blue}",
}
