package validate

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

const kubeadmCluster = `apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: a}
spec:
  clusterNetwork: {pods: {cidrBlocks: [192.168.0.0/16]}, services: {cidrBlocks: [10.96.0.0/12]}}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: a}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: a}
spec:
  version: v1.33.1
  replicas: 1
  kubeadmConfigSpec: {clusterConfiguration: {apiServer: {certSANs: [b, c]}}}
  machineTemplate: {spec: {infrastructureRef: {apiGroup: acme.example, kind: AcmeMachineTemplate, name: a}}}
---
apiVersion: acme.example/v1
kind: AcmeMachineTemplate
metadata: {name: a}
spec: {template: {spec: {pools: [{apiGroup: ipam.cluster.x-k8s.io, kind: AcmePool, name: a}]}}}
---
{apiVersion: ipam.cluster.x-k8s.io/v1, kind: AcmePool, metadata: {name: a}, spec: {addresses: [10.0.0.1-10.0.0.5]}}
---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfigTemplate, metadata: {name: a}, spec: {template: {spec: {}}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: pool}
spec:
  clusterName: a
  replicas: 3
  selector: {matchLabels: {role: worker}}
  template:
    metadata: {labels: {role: worker}}
    spec:
      infrastructureRef: {apiGroup: acme.example, kind: AcmeMachineTemplate, name: a}
      bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: a}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: a}
spec: {clusterName: a, selector: {matchLabels: {role: worker}}, remediation: {triggerIf: {unhealthyLessThanOrEqualTo: 34%}}}
`

func TestClustersThatWouldNotComeUp(t *testing.T) {
	t.Parallel()
	const (
		config     = "{template: {spec: {}}}"
		autoscaled = "annotations: {" + contract.AutoscalerPrefix + "min-size: '1', " + contract.AutoscalerPrefix + "max-size: '5'}"
		secondPool = `---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: second}, spec: {clusterName: a, replicas: 0,
  selector: {matchLabels: {role: worker}}, template: {metadata: {labels: {role: worker}}}}}
---
`
		topology = `---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: b}, spec: {topology: {classRef: {name: c}, version: v1.33.1,
  workers: {machineDeployments: [{name: a, class: a, replicas: 1, metadata: {` + autoscaled + `}}]}}}}
---
`
	)
	files := func(size int) string {
		return "{template: {spec: {files: [{path: /a, content: " + strings.Repeat("a", size) + "}]}}}"
	}
	for name, test := range map[string]struct{ old, new, want string }{
		"sound":                   {},
		"no address for a surge":  {"10.0.0.5", "10.0.0.4", "warning network spec.addresses"},
		"too few addresses":       {"10.0.0.5", "10.0.0.3", "error network spec.addresses"},
		"excluded addresses":      {"10.0.0.5]", "10.0.0.5], excludedAddresses: [10.0.0.2/31]", "error network spec.addresses"},
		"a large prefix":          {"10.0.0.1-10.0.0.5", "'fd00::/32'", ""},
		"addresses of their own":  {"10.0.0.1-10.0.0.5", "'@first', 10.0.0.1", ""},
		"two families":            {"10.96.0.0/12", "'fd00::/112'", "error network spec.clusterNetwork.services.cidrBlocks"},
		"a count and autoscaling": {"{name: pool}", "{name: pool, " + autoscaled + "}", "warning wiring spec.replicas"},
		"the same in a topology":  {"---\n", topology, "error webhook spec.topology.workers.machineDeployments[0].replicas"},
		"one selector twice":      {"---\n", secondPool, "warning wiring spec.selector"},
		"less than one machine":   {"34%", "10%", "warning wiring spec.remediation.triggerIf.unhealthyLessThanOrEqualTo"},
		"too new for core":        {"v1.33.1", "v1.39.0", "warning wiring spec.version"},
		"too old for core":        {"v1.33.1", "v1.27.0", "warning wiring spec.version"},
		"files that fit":          {config, files(10_000), ""},
		"files near the limit":    {config, files(16_000), "warning boot spec.template.spec.files"},
		"files beyond the limit":  {config, files(17_000), "error boot spec.template.spec.files"},
		"a worker's API server": {
			config, "{template: {spec: {clusterConfiguration: {apiServer: {certSANs: [a]}}}}}",
			"warning boot spec.template.spec.clusterConfiguration",
		},
		"a repeat of the control plane": {config, "{template: {spec: {clusterConfiguration: {apiServer: {certSANs: [c]}}}}}", ""},
		"external etcd": {
			"apiServer: {certSANs: [b, c]}", "etcd: {external: {endpoints: ['https://a:2379'], caFile: /a, certFile: /b, keyFile: /c}}",
			"warning reference spec.kubeadmConfigSpec.clusterConfiguration.etcd.external",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result, err := new(Validator).Manifest(t.Context(), Request{
				Objects: parse(t, strings.Replace(kubeadmCluster, test.old, test.new, 1)), Core: "v1.14.0",
				CRDs: func(schema.GroupKind) (kinds.Search, error) { return kinds.Search{}, nil },
				Traits: func([]string) (contract.Traits, error) {
					return contract.Traits{"AcmeMachineTemplate": {CloudConfig: &bundle.CloudConfig{MaxBytes: 16384}}}, nil
				},
			})
			var got []string
			for _, f := range result.Findings {
				// The objects are not whole, and no CRD is known.
				if f.Fix != "" && f.Level != Note && f.Rule != RuleUnknownKind && !strings.Contains(f.Field, "Ref") {
					got = append(got, f.Level+" "+f.Rule+" "+f.Field)
				}
			}
			if err != nil || strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, %v, want %q", got, err, test.want)
			}
		})
	}
}
