//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// companyPolicies use what the built-in ones do not: variables, conditions, parameters, selectors and a failing expression.
const companyPolicies = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: size}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [machinedeployments]}]
  matchConditions: [{name: not-exempt, expression: "!object.metadata.name.startsWith('big')"}]
  variables: [{name: most, expression: int(params.data.most)}]
  validations:
  - {expression: object.spec.replicas <= variables.most, messageExpression: "'at most ' + string(variables.most)"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: size}
spec: {policyName: size, validationActions: [Deny], paramRef: {name: limits, namespace: default, parameterNotFoundAction: Deny}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: limits, namespace: default}, data: {most: "5"}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owner}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {tier: prod}}
    resourceRules: [{apiGroups: [cluster.x-k8s.io], apiVersions: ["*"], operations: [CREATE], resources: [clusters]}]
  validations: [{expression: "object.metadata.labels.owner != 'nobody'"}]
`

// TestPoliciesAgreeWithTheServer compares lcm's verdict on changed objects with that of an API server that has the policies.
func TestPoliciesAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	user, server := harness.NewUser(t), startAPIServer(t)
	providers := []string{"aws", "azure", "gcp", "vsphere"}
	entries, policies := "", companyPolicies
	for _, name := range providers {
		r := newestReleases(t)["infrastructure-"+name]
		entries += fmt.Sprintf(`{name: %s, version: %s, source: "builtin://%[1]s", base: {source: %[3]q}}, `, r.name, r.version, r.dir)
		for _, file := range harness.Must(filepath.Glob("../../providers/" + r.name + "/policies/*"))(t) {
			policies += "---\n" + read(t, file)
		}
	}
	user.Write("company/policies/rules.yaml", companyPolicies)
	user = user.With("LCM_BOM=" + user.Write("bom.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], providers: [
  %s{name: overlay-company, version: v1.0.0, source: ./company}]}}`, user.Write("corpus.yaml", corpusBOM(t, fromFolder)), entries)))
	server.installCRDs(user, "-i", strings.Join(providers, ","))
	for _, object := range harness.Objects(t, policies) {
		harness.Check(t, server.Create(t.Context(), object))
		if name := object.GetName(); object.GetKind() == "ValidatingAdmissionPolicy" && name != "size" {
			harness.Check(t, server.Create(t.Context(), harness.Objects(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1,
  kind: ValidatingAdmissionPolicyBinding, metadata: {name: %s}, spec: {policyName: %[1]s, validationActions: [Deny]}}`, name))[0]))
		}
	}
	const machine = "spec.template.spec."
	type edit = map[string]any
	for _, test := range []struct {
		provider, plan, kind string
		edit                 edit
		denied               bool
	}{
		// The policy that the server got last comes first, so that waiting for it is waiting for all.
		{"vsphere", "default", "VSphereMachineTemplate", edit{machine + "hardwareVersion": "19"}, true},
		{"vsphere", "default", "VSphereMachineTemplate", edit{machine + "hardwareVersion": "vmx-19"}, false},
		{"vsphere", "default", "VSphereCluster", edit{"spec.thumbprint": "sha1 Fingerprint=FA:FA"}, true},
		{"vsphere", "default", "VSphereCluster", nil, false},
		{"azure", "default", "AzureCluster", nil, false},
		{"azure", "default", "AzureCluster", edit{"metadata.name": "1demo"}, true},
		{"azure", "default", "AzureCluster", edit{"metadata.name": strings.Repeat("a", 49)}, true},
		{"azure", "default", "AzureCluster", edit{"spec.resourceGroup": "a b"}, true},
		{"azure", "default", "AzureMachineTemplate", edit{machine + "sshPublicKey": "ssh-rsa AAAA"}, true},
		{"azure", "default", "AzureMachineTemplate", edit{machine + "osDisk.diskSizeGB": int64(4096)}, true},
		{"azure", "aks", "AzureManagedControlPlane", nil, false},
		{"azure", "aks", "AzureManagedControlPlane", edit{"metadata.name": "my.demo"}, true},
		{"azure", "aks", "AzureManagedMachinePool", edit{"spec.name": "my-pool"}, true},
		{"aws", "default", "AWSCluster", edit{"spec.region": ""}, true},
		{"aws", "default", "AWSCluster", edit{"spec.region": "us-gov-west-1", "spec.additionalTags.team": "a"}, false},
		{"aws", "default", "AWSCluster", edit{"spec.additionalTags.aws:team": "a"}, true},
		{"aws", "default", "AWSCluster", edit{"spec.network.vpc.cidrBlock": "10.0.0.0/8"}, true},
		{"aws", "default", "AWSMachineTemplate", edit{machine + "rootVolume": edit{"type": "io1", "size": int64(20)}}, true},
		{"gcp", "dev", "GCPCluster", edit{"spec.region": "europe-west4-a"}, true},
		{"gcp", "dev", "GCPMachineTemplate", edit{machine + "confidentialCompute": "Enabled"}, true},
		{"gcp", "dev", "MachineDeployment", edit{"spec.replicas": int64(5)}, false},
		{"gcp", "dev", "MachineDeployment", edit{"spec.replicas": int64(6)}, true},
		{"gcp", "dev", "MachineDeployment", edit{"spec.replicas": int64(6), "metadata.name": "big"}, false},
		{"gcp", "dev", "Cluster", edit{"metadata.labels.tier": "dev"}, false},
		{"gcp", "dev", "Cluster", edit{"metadata.labels.tier": "prod"}, true},
		{"gcp", "dev", "Cluster", edit{"metadata.labels.tier": "prod", "metadata.labels.owner": "a"}, false},
	} {
		manifest := user.LCM("cluster", "generate", "demo", "-i", test.provider, "-p", test.plan, "--kubernetes-version", "v1.33.1",
			"-w", "1", "-f", corpus(t, "values", "infrastructure-"+test.provider+".yaml")).Stdout
		object := harness.OfKind(harness.Objects(t, manifest), test.kind)[0]
		for path, value := range test.edit {
			harness.Check(t, unstructured.SetNestedField(object.Object, value, strings.Split(path, ".")...))
		}
		var report lcm.Report
		file := user.Write("object.json", string(harness.Must(json.Marshal(object))(t)))
		harness.Check(t, json.Unmarshal([]byte(user.Try("lcm", "cluster", "validate", "-o", "json", file).Stdout), &report))
		isDenial := func(f lcm.Finding) bool { return f.Rule == "policy" && f.Level == "error" }
		if denied := slices.ContainsFunc(report.Findings, isDenial); denied != test.denied {
			t.Errorf("%v: lcm finds %v", test, report.Findings)
		}
		eventually(t, func() error {
			err := server.dryRun(t.Context(), object)
			if test.denied == (err != nil) && (err == nil || strings.Contains(err.Error(), "ValidatingAdmissionPolicy")) {
				return nil
			}
			return errors.Join(fmt.Errorf("%v: the server disagrees", test), err)
		})
	}
}
