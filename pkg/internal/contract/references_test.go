package contract

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
)

func TestRefersTo(t *testing.T) {
	for _, c := range []struct {
		spec, kind string
		want       bool
	}{
		{"{resources: [{kind: Secret, name: x}]}", "Secret", true},
		{"{resources: [{kind: ConfigMap, name: x}]}", "Secret", false},
		{"{files: [{contentFrom: {secret: {name: x}}}]}", "Secret", true},
		{"{files: [{contentFrom: {secret: {name: x}}}]}", "ConfigMap", false},
		{"{identityRef: {name: x}}", "Secret", true},
		{"{identityRef: {name: x}}", "AcmeIdentity", true},
		{"{identityRef: {name: x}}", "AcmeSite", false},
		{"{identityRef: {name: x, namespace: elsewhere}}", "Secret", false},
		{"{identityRef: {apiVersion: other.example/v1, kind: AcmeIdentity, name: x}}", "AcmeIdentity", false},
		{"{identityRef: {kind: AcmeIdentity, name: x}}", "AcmeIdentity", true},
		{"{secretName: x}", "Secret", true},
		{"{secretName: x, secretNamespace: elsewhere}", "Secret", false},
		{"{secrets: [w, x]}", "Secret", true},
		{"{credentials: x}", "Secret", true},
		{"{hostname: x, users: [{name: x}], image: secret}", "Secret", false},
		{"{topology: {class: x}}", "ClusterClass", true},
		{"{topology: {class: x, classNamespace: elsewhere}}", "ClusterClass", false},
	} {
		objects := parse(t, "Cluster/a: spec: "+c.spec, c.kind+"/x: ")
		if RefersTo(objects[0], objects[1].Key()) != c.want {
			t.Errorf("%s to a %s: want %v", c.spec, c.kind, c.want)
		}
	}
}

func TestReferences(t *testing.T) {
	const old = "{apiVersion: acme.example/v1, kind: AcmeMachineTemplate, name: a}"
	const oldClass = "ClusterClass/c: spec: {workers: {machinePools: [{class: w, template: {bootstrap: {ref: " + old + "}}}]}}"
	// A star marks a referent that changes only under a new name.
	for document, want := range map[string]string{
		plain[0]:  "",
		plain[1]:  "infrastructure=cp*",
		plain[3]:  "infrastructure=md* bootstrap=md*",
		plain[7]:  "infrastructure=mp bootstrap=mp*",
		classy[0]: "class=class*",
		classy[1]: "controlPlane/=cp* controlPlane/machines=cp* machineDeployments/w/infrastructure=md*",
		oldClass:  "machinePools/w/bootstrap=a*",

		"AcmePlane/p: spec: {infrastructureTemplate: " + old + "}": "infrastructure=a*",
	} {
		object := parse(t, document)[0]
		var got []string
		for _, ref := range References(object) {
			got = append(got, ref.Role+"="+object.Text(ref.NamePath...)+map[bool]string{true: "*"}[ref.Rotates])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", object, got, want)
		}
	}
}

func TestTemplates(t *testing.T) {
	const named = "AcmeMachineTemplate/cp AcmeMachineTemplate/md BootConfig/mp BootConfigTemplate/md"
	for edit, want := range map[string]string{
		"": "AcmeDataTemplate/data " + named,
		"dataTemplate: {name: data} => dataTemplateName: data":                    "AcmeDataTemplate/data " + named,
		"dataTemplate: {name: data} => other: " + ref("AcmeDataTemplate/data"):    "AcmeDataTemplate/data " + named,
		"dataTemplate: {name: data} => ; disk: 10 => dataTemplate: {name: data}":  "AcmeDataTemplate/data " + named,
		"dataTemplate: {name: data} => template: data":                            named,
		"dataTemplate => templateRef; AcmeDataTemplate/data => PodTemplate/data":  named,
		"dataTemplate => templateRef; AcmeDataTemplate/data => BootTemplate/data": named,
	} {
		var got []string
		for key := range Templates(parse(t, edited(t, plain, edit)...)) {
			got = append(got, key.String())
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v", edit, got)
		}
	}
}

func TestClusterSelector(t *testing.T) {
	for _, c := range []struct {
		version, kind, selector string
		want                    bool
	}{
		{"addons.cluster.x-k8s.io/v1beta2", "ClusterResourceSet", "{matchLabels: {cni: a}}", true},
		{"addons.cluster.x-k8s.io/v1beta2", "ClusterResourceSet", "{matchLabels: {cni: b}}", false},
		{"addons.cluster.x-k8s.io/v1beta2", "ClusterResourceSet", "{}", false},
		{"acme.example/v1", "AcmeChart", "{}", true},
		{"acme.example/v1", "AcmeChart", "null", false},
	} {
		addon := parse(t, c.kind+"/a: spec: {clusterSelector: "+c.selector+"}")[0]
		addon.SetAPIVersion(c.version)
		if selector := ClusterSelector(addon); (selector != nil && selector.Matches(labels.Set{"cni": "a"})) != c.want {
			t.Errorf("%+v: got %v", c, selector)
		}
	}
}
