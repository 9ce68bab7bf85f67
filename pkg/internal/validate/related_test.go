package validate

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// TestRelatedObjects has findings on one object that depend on which others it belongs to.
func TestRelatedObjects(t *testing.T) {
	t.Parallel()
	const config = `{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: a}, spec: {
  clusterConfiguration: {apiServer: {extraArgs: [{name: typo, value: a}]}},
  joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: typo, value: a}]}}}}
`
	machine := func(name, labels string) string {
		return fmt.Sprintf(`---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: %s, labels: {%s}}, spec: {clusterName: a, version: v1.34.0,
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: a}}}}
`, name, labels)
	}
	worker, controlPlane := machine("w", ""), machine("c", `cluster.x-k8s.io/control-plane: ""`)
	const (
		kubelet   = "spec.joinConfiguration.nodeRegistration.kubeletExtraArgs[typo]"
		apiServer = "spec.clusterConfiguration.apiServer.extraArgs[typo]"
		unread    = "spec.clusterConfiguration"
	)
	classes := func(namespace, version string) string {
		return fmt.Sprintf(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: c, namespace: chained},
  spec: {kubernetesVersions: [v1.32.0, v1.33.0, v1.34.0]}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: c, namespace: plain}, spec: {}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a, namespace: %s},
  spec: {topology: {classRef: {name: c}, version: %s}}}`, namespace, version)
	}
	for name, test := range map[string]struct {
		old, new string
		want     []string
	}{
		"a worker":                          {new: config + worker, want: []string{unread, kubelet}},
		"a worker, then a control plane":    {new: config + worker + controlPlane, want: []string{unread, apiServer, kubelet}},
		"a control plane, then a worker":    {new: config + controlPlane + worker, want: []string{unread, apiServer, kubelet}},
		"a class that takes the steps":      {old: classes("chained", "v1.32.0"), new: classes("chained", "v1.34.0")},
		"its namesake in another namespace": {classes("plain", "v1.32.0"), classes("plain", "v1.34.0"), []string{"spec.topology.version"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			noCRDs := func(schema.GroupKind) (kinds.Search, error) { return kinds.Search{}, nil }
			request := Request{Objects: parse(t, test.new), CRDs: noCRDs}
			if test.old != "" {
				request.Old = parse(t, test.old)
			}
			result, err := new(Validator).Manifest(t.Context(), request)
			var got []string
			for _, finding := range result.Findings {
				if finding.Rule == RuleBoot || finding.Rule == RuleUpdate {
					got = append(got, finding.Field)
				}
			}
			if slices.Sort(got); err != nil || !slices.Equal(got, test.want) {
				t.Errorf("got %q, %v, want %q", got, err, test.want)
			}
		})
	}
}
