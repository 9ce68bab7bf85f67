package validate

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// wiredCluster is of providers that lcm does not know.
const wiredCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: a}
spec:
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
  infrastructureRef: {apiGroup: acme.example, kind: AcmeCluster, name: a}
  controlPlaneRef: {apiGroup: acme.example, kind: AcmeControlPlane, name: a}
---
{apiVersion: acme.example/v1, kind: AcmeCluster, metadata: {name: a}, spec: {controlPlaneEndpoint: {host: 192.0.2.1, port: 6443}}}
---
apiVersion: acme.example/v1
kind: AcmeControlPlane
metadata: {name: a}
spec: {version: v1.33.0+acme, machineTemplate: {infrastructureRef: {kind: AcmeServerTemplate, name: a}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: pool}
spec:
  clusterName: a
  selector: {matchLabels: {cluster.x-k8s.io/deployment-name: "pool"}}
  template:
    metadata: {labels: {role: worker}}
    spec:
      version: v1.33.1
      infrastructureRef: {apiGroup: acme.example, kind: AcmeMachineTemplate, name: a}
      bootstrap: {configRef: {apiGroup: acme.example, kind: AcmeConfigTemplate, name: a}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: a}
spec: {clusterName: a, selector: {matchLabels: {role: "worker"}}}
`

func TestWiringAndNetwork(t *testing.T) {
	t.Parallel()
	const second = "---\n{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: b}, " +
		"spec: {controlPlaneEndpoint: {host: 192.0.2.1, port: "
	for _, test := range []struct{ old, new, want string }{
		{"", "", ""},
		{"v1.33.1", "v1.34.0", "error wiring spec.template.spec.version"},
		{"v1.33.1", "v1.30.0", ""},
		{"v1.33.1", "v1.29.0", "warning wiring spec.template.spec.version"},
		{"{name: pool}", "{name: renamed}", "error wiring spec.selector.matchLabels.cluster.x-k8s.io/deployment-name"},
		{"AcmeMachineTemplate", "AcmeMachine", "error wiring spec.template.spec.infrastructureRef.kind"},
		{"AcmeMachineTemplate", "AcmeClusterTemplate", "error wiring spec.template.spec.infrastructureRef.kind"},
		{"AcmeConfigTemplate", "AcmeConfig", "error wiring spec.template.spec.bootstrap.configRef.kind"},
		{"AcmeServerTemplate", "AcmeServer", "error wiring spec.machineTemplate.infrastructureRef.kind"},
		{"kind: AcmeCluster, name", "kind: AcmeClusterTemplate, name", "error wiring spec.infrastructureRef.kind"},
		{`role: "worker"`, "role: other", "warning wiring spec.selector"},
		{`role: "worker"`, `cluster.x-k8s.io/control-plane: ""`, ""},
		{"10.96.0.0/12", "192.168.4.0/24", "warning network spec.clusterNetwork.services.cidrBlocks[0]"},
		{"192.0.2.1", "192.168.1.55", "warning network spec.controlPlaneEndpoint.host"},
		{"---\n", second + "6443}}}\n---\n", "warning network spec.controlPlaneEndpoint.host"},
		{"---\n", second + "6444}}}\n---\n", ""},
	} {
		t.Run(test.new, func(t *testing.T) {
			t.Parallel()
			validator := Validator{Skip: []string{RuleUnknownKind, RuleReference, RuleWebhook}}
			result, err := validator.Manifest(t.Context(), Request{
				Objects: parse(t, strings.Replace(wiredCluster, test.old, test.new, 1)),
				CRDs:    func(schema.GroupKind) (kinds.Search, error) { return kinds.Search{}, nil },
			})
			var got []string
			for _, f := range result.Findings {
				got = append(got, f.Level+" "+f.Rule+" "+f.Field)
				if f.Fix == "" {
					t.Errorf("no fix in %s", f)
				}
			}
			if err != nil || strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, %v, want %q", got, err, test.want)
			}
		})
	}
}
