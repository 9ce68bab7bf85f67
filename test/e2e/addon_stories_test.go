//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

func addonStories() map[string]func(*story) {
	return map[string]func(*story){"addon": (*story).followAddon, "addon-chart": (*story).followChart}
}

// withBundle gives the story a BOM with one more overlay bundle, from the folder of its name.
func (s *story) withBundle(name, version string) {
	s.User = s.With("LCM_BOM=" + s.Write("next.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM,
  spec: {include: [%q], providers: [{name: overlay-%s, version: %s, source: ./%[2]s}]}}`, s.m.user.Path("in-memory.yaml"), name, version)))
}

func (s *story) wantAddons(want string) {
	s.t.Helper()
	var got []string
	for _, addon := range readJSON[[]lcm.Addon](s, "cluster", "addon", "list", "demo", "-n", s.namespace) {
		got = append(got, addon.Name+" "+addon.Version+" "+addon.State)
	}
	if strings.Join(got, ", ") != want {
		s.t.Errorf("the add-ons are %q, not %q", got, want)
	}
}

// wantInCluster wants exactly these of the test's ConfigMaps in the cluster itself.
func (s *story) wantInCluster(want string) {
	s.t.Helper()
	got := ""
	for _, name := range []string{"a", "b", "c"} {
		if s.Try("kubectl", "--kubeconfig", "demo.kubeconfig", "get", "--raw",
			"/api/v1/namespaces/kube-system/configmaps/"+name).Code == 0 {
			got += name
		}
	}
	if got != want {
		s.t.Errorf("the cluster has the ConfigMaps %q, not %q", got, want)
	}
}

// followAddon takes an add-on through its life, under the documented Role.
func (s *story) followAddon() {
	publish := func(version, setting string, names ...string) {
		text := "{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: kube-system}, stringData: {a: s3cret-" + version + "}}"
		for _, name := range names {
			text += "\n---\n" +
				fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: kube-system}, data: {mode: %s}}", name,
					setting)
		}
		s.Write("net/resources/all.yaml", text)
		s.Write("net/provider.yaml", "{apiVersion: lcm/v1, kind: Provider, spec: {activatedBy: [WITH_NET]}}")
		s.withBundle("net", version)
	}
	s = s.asOperator()
	publish("v1.0.0", "first", "a", "b")
	s.create("-w", "0", "--set", "WITH_NET=true")
	s.Write("demo.kubeconfig", s.LCM("cluster", "kubeconfig", "get", "demo", "-n", s.namespace).Stdout)
	before := s.machines()
	s.wantAddons("net v1.0.0 applied")
	s.wantInCluster("ab")
	s.wantNoDiff(s.on("diff", "--reuse-values")...)

	publish("v1.1.0", "second", "a", "c")
	plan := s.LCM(s.on("diff", "--reuse-values")...).Stdout
	harness.Contains(s.t, plan, "from the add-on net", "~ data.mode: first -> second",
		"+ ConfigMap/kube-system/c", "- ConfigMap/kube-system/b")
	if strings.Contains(plan, "s3cret") {
		s.t.Errorf("the plan shows a secret:\n%s", plan)
	}
	harness.Contains(s.t, s.LCM(s.on("upgrade", "--wait")...).Stderr, "no add-on has ConfigMap/b any more, which stays")
	s.wantInCluster("abc")
	s.wantQuestion(s.on("apply", "--reuse-values")...)
	s.LCM(s.on("apply", "--reuse-values", "-y")...)
	s.wantInCluster("ac")

	// The cluster has no such kind. What was to leave stays while its successor is missing, and the revision is no way back.
	publish("v1.2.0", "third", "a")
	s.Write("net/resources/bad.yaml", "{apiVersion: acme.example/v1, kind: Widget, metadata: {name: w, namespace: default}}")
	failed := s.Try("lcm", s.on("apply", "--reuse-values", "-y", "--timeout", "20s")...)
	harness.Contains(s.t, fmt.Sprint(failed.Code, " ", failed.Stderr), "1 Waiting",
		"timed out waiting for the add-on net, with 0 of 1 applied")
	s.wantInCluster("ac")
	s.Refused("Widget", s.on("wait", "--timeout", "20s")...)
	s.wantAddons("net v1.2.0 failed")
	harness.Contains(s.t, s.LCM(s.on("get")...).Stdout, "Add-ons applied: 0/1", "Waiting for the add-on net")
	s.LCM(s.on("rollback", "1", "-y", "--wait")...)
	s.wantHistory("1* 2* 3 4*")
	s.wantInCluster("ab")

	s.LCM(s.on("apply", "--reuse-values", "--set", "WITH_NET=false", "-y", "--wait")...)
	s.wantInCluster("")
	s.wantAddons("")
	s.wantMachines(before)
}

// followChart plays the Helm provider, whose CRDs are the real ones.
func (s *story) followChart() {
	s.User = s.With("LCM_BOM=" + s.Write("next.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM,
  spec: {include: [%q], providers: [{name: overlay-cloud, version: v1.0.0, source: "builtin://overlay-cloud"}]}}`,
		s.m.user.Path("in-memory.yaml"))))
	s.create("-w", "0")
	calico := s.on("upgrade", "--set", "ENABLE_CALICO=true", "--wait", "--timeout", "5s")
	s.Refused("run `lcm management-cluster apply --addon helm`", calico...)
	for _, object := range harness.Objects(s.t, s.LCM("management-cluster", "generate", "--set", "ENABLE_CALICO=true").Stdout) {
		// Without its controller, the provider's webhooks would refuse everything.
		if object.GetName() == "addon-helm" ||
			strings.HasPrefix(object.GetName(), "helm") && object.GetKind() == "CustomResourceDefinition" {
			unstructured.RemoveNestedField(object.Object, "spec", "conversion")
			object.SetNamespace(map[bool]string{true: s.namespace}[object.GetNamespace() != ""])
			s.Run("kubectl", "create", "-f", s.Write("helm.json", asJSON(s.t, object)))
		}
	}
	s.Run("kubectl", "wait", "--for=condition=Established", "crd/helmchartproxies.addons.cluster.x-k8s.io")
	s.Refused("the add-on calico, with 0 of 1 applied: the Helm provider has not taken it up", calico...)

	s.kubectl("create", "-f", s.Write("release.yaml", `{apiVersion: addons.cluster.x-k8s.io/v1alpha1, kind: HelmReleaseProxy,
  metadata: {name: r,
  labels: {cluster.x-k8s.io/cluster-name: demo, helmreleaseproxy.addons.cluster.x-k8s.io/helmchartproxy-name: demo-calico}},
  spec: {clusterRef: {name: demo}, chartName: tigera-operator, repoURL: "https://charts.test", version: v3.31.3}}`))
	setStatus := func(object, status, reason string) {
		s.kubectl("patch", object, "--subresource=status", "--type=merge", "-p", fmt.Sprintf(`{"status": {"observedGeneration": 1,
  "conditions":
  [{"type": "Ready", "status": %q, "reason": %q, "message": "said by Helm", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`,
			status, reason))
	}
	setStatus("helmchartproxy/demo-calico", "True", "Ready")
	setStatus("helmreleaseproxy/r", "False", "HelmInstallOrUpgradeFailed")
	s.Refused("said by Helm", calico...)
	s.wantAddons("calico v3.31.3 failed")
	setStatus("helmreleaseproxy/r", "True", "Ready")
	s.LCM(s.on("wait")...)
	s.wantAddons("calico v3.31.3 applied")

	s.Refused("has not taken it up", s.on("upgrade", "--set", "CALICO_CHART_VERSION=v3.31.4", "--wait", "--timeout", "5s")...)
	moved := s.Write("moved.yaml", overlayOf("HelmChartProxy", "spec: {repoURL: 'oci://inside.test/charts'}"))
	s.wantQuestion(s.on("apply", "--reuse-values", "--overlay", moved)...)
}
