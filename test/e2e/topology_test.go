//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// expand compares --expand with what the topology controller creates.
func (s *story) expand() {
	inputs := []string{"--set", "NTP_SERVERS=ntp.example", "--set", "ENABLE_AUDIT_LOGGING=true", "--set", "ENABLE_MHC=true"}
	expanded := harness.Objects(s.t, s.LCM(s.with("generate", append(inputs, "--expand")...)...).Stdout)
	s.create(inputs...)
	random := regexp.MustCompile(`\b(demo(-md-0)?)-[bcdfghjklmnpqrstvwxz2456789]{5}\b`)
	// The server's own defaults are taken out of the comparison by letting it fill them in on both sides.
	normal := func(object *unstructured.Unstructured) string {
		data := harness.Must(json.MarshalIndent([]any{object.GetName(), object.GetLabels(), object.Object["spec"]}, "", " "))(s.t)
		return random.ReplaceAllString(string(data), "$1-xxxxx")
	}
	want, got := map[string][]string{}, map[string][]string{}
	for _, object := range expanded[1:] {
		kind, live := object.GetKind(), &unstructured.UnstructuredList{}
		live.SetGroupVersionKind(object.GroupVersionKind())
		owned := client.HasLabels{"topology.cluster.x-k8s.io/owned"}
		harness.Check(s.t, s.m.List(s.t.Context(), live, client.InNamespace(s.namespace), owned))
		want[kind] = nil
		for _, item := range live.Items {
			// The provider writes the endpoint.
			unstructured.RemoveNestedField(item.Object, "spec", "controlPlaneEndpoint")
			want[kind] = append(want[kind], normal(&item))
		}
		harness.Check(s.t, s.m.Create(s.t.Context(), object, client.DryRunAll))
		got[kind] = append(got[kind], normal(object))
		slices.Sort(want[kind])
		slices.Sort(got[kind])
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got) < 5 {
		s.t.Errorf("%d kinds (-controller +lcm):\n%s", len(got), diff)
	}
}

// failingPatch wants lcm and the topology controller to refuse the same patches.
func (s *story) failingPatch() {
	for i, test := range []struct{ patch, message string }{
		{`{op: add, path: /spec/template/spec/preKubeadmCommands/-, value: ls}`, "doc is missing path"},
		{`{op: add, path: /spec/template/spec/files, value: []}`, "should have at least 1 items"},
	} {
		s.namespace = fmt.Sprint("failing-patch-", i)
		overlay := s.Write("patch.yaml", `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "ClusterClass"})
---
spec:
  #@overlay/match missing_ok=True
  patches:
  - name: broken
    definitions:
    - selector:
        apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
        kind: KubeadmConfigTemplate
        matchResources: {machineDeploymentClass: {names: ["*"]}}
      jsonPatches: [`+test.patch+"]\n")
		s.Refused(test.message, s.with("generate", "--overlay", overlay)...)
		s.LCM(s.with("apply", "--overlay", overlay, "--skip-rule", "topology")...)
		eventually(s.t, func() error {
			if conditions := s.field("cluster", "status.conditions"); !strings.Contains(conditions, test.message) {
				return fmt.Errorf("the controller says: %s", conditions)
			}
			return nil
		})
	}
}
