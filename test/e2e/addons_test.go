//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// payloadsOf returns what the Secrets of a manifest's add-ons hold.
func payloadsOf(t *testing.T, manifest string) (text string) {
	for _, secret := range harness.OfKind(harness.Objects(t, manifest), "Secret") {
		if part, _ := secret.Object["stringData"].(map[string]any); part["resources.yaml"] != nil {
			text += "---\n" + part["resources.yaml"].(string)
		}
	}
	return text
}

func TestGuideAddons(t *testing.T) {
	t.Parallel()
	needTools(t, "helm")
	server, user := startAPIServer(t), follow(t, "addons.md")
	var created []string
	for _, object := range harness.Objects(t, payloadsOf(t, user.Read("demo.yaml"))) {
		harness.Check(t, server.Create(t.Context(), object))
		created = append(created, object.GetKind()+" "+object.GetNamespace())
	}
	harness.Contains(t, strings.Join(created, ","), "DaemonSet kube-system,Namespace ,", "Deployment web", "Service web")
}

func TestBuiltinAddons(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t), builtinUser(t)
	server.installCRDs(user, "-i", "aws,azure,hetzner,openstack", "--set", "ENABLE_CALICO=true")
	for provider, want := range map[string][]string{
		"aws":       {`"cidr":"192.168.0.0/16","encapsulation":"IPIP"`},
		"azure":     {`"encapsulation":"VXLAN"`, `"mtu":1350`, `"clusterCIDR":"192.168.0.0/16"`, `"clusterName":"demo"`},
		"hetzner":   {`"cidr":"10.244.0.0/16"`, "hcloud-cloud-controller-manager 1.35.0"},
		"openstack": {`"encapsulation":"IPIP"`, "openstack-cloud-controller-manager 2.33.0", `"name":"cloud-config"`},
	} {
		args := stack{provider: provider, plan: "default", version: "v1.33.4"}.args(t, "ENABLE_CALICO=true", "ENABLE_CLOUD_CONTROLLER=true")
		if provider == "aws" {
			user.Refused("ENABLE_CLOUD_CONTROLLER: not applied", args...)
			args = args[:len(args)-2]
		}
		manifest, got := user.LCM(args...).Stdout, ""
		for _, proxy := range harness.OfKind(server.accepts(t, manifest), "HelmChartProxy") {
			values := harness.Must(yaml.YAMLToJSON([]byte(harness.At(proxy.Object, "spec.valuesTemplate").(string))))(t)
			got += fmt.Sprintln(harness.At(proxy.Object, "spec.chartName"), harness.At(proxy.Object, "spec.version"), string(values))
		}
		harness.Contains(t, got, want...)
		if provider == "openstack" {
			data := server.accepts(t, payloadsOf(t, manifest))[0].Object["data"].(map[string]any)
			harness.Contains(t, string(harness.Must(base64.StdEncoding.DecodeString(data["cloud.conf"].(string)))(t)), "use-clouds=true",
				`cloud="`)
		}
	}
	user.Refused("managed clusters bring their own", eks.args(t, "ENABLE_CALICO=true")...)
}

func TestMachineImageOfARelease(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t), builtinUser(t)
	server.installCRDs(user, "-i", "aws,azure")
	user = user.With("LCM_BOM=" + user.Write("bom.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {include: [builtin],
  providers: [{name: infrastructure-aws, planValues: {"flatcar*": {AWS_AMI_ID: null}}}],
  kubernetesReleases: [{version: v1.33.4, values: {
    infrastructure-aws: {AWS_AMI_ID: ami-kubeadm, AWS_EKS_AMI_ID: ami-eks}, infrastructure-azure: {AZURE_IMAGE_ID: /images/linux}}}]}}`))
	for _, c := range []struct {
		provider, plan, image string
		count                 int
	}{
		{"aws", "default", "ami-kubeadm", 2}, {"aws", "machinepool", "ami-kubeadm", 2}, {"aws", "eks", "ami-eks", 1},
		{"aws", "flatcar", "", 0},
		{"azure", "default", "/images/linux", 2}, {"azure", "machinepool-windows", "/images/linux", 2}, {"azure", "aks", "", 0},
	} {
		args := append(stack{provider: c.provider, plan: c.plan, version: "v1.33"}.args(t), "--skip-rule", "boot")
		manifest := user.LCM(args...).Stdout
		server.accepts(t, manifest)
		all := strings.Count(manifest, "id: ami-") + strings.Count(manifest, "id: /images/")
		if all != c.count || c.count > 0 && strings.Count(manifest, "id: "+c.image) != all {
			t.Errorf("%+v: %d machines have an image", c, all)
		}
	}
	user.Refused("this plan takes AWS_EKS_AMI_ID", stack{provider: "aws", plan: "eks", version: "v1.33"}.args(t, "AWS_AMI_ID=ami-1")...)
}

const chartOverlay = `#@ load("@ytt:data", "data")
#@ for name, repository in {"classic": %q, "pushed": %q}.items():
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: #@ data.values.CLUSTER_NAME + "-" + name
spec:
  clusterSelector: {}
  chartName: web
  version: 0.1.0+b
  repoURL: #@ repository
#@ end
`

// TestChartsInACopy has Helm pull each chart from where a cluster of the copy names it.
func TestChartsInACopy(t *testing.T) {
	t.Parallel()
	needTools(t, "helm")
	user, outside, inside := builtinUser(t), harness.StartRegistry(t), dockerRegistry(t)
	repository := httptest.NewServer(http.FileServer(http.Dir(user.Dir)))
	user.Run("sh", "-ec", "helm create web && helm package web --version 0.1.0+b -d charts && helm repo index charts && "+
		"helm push --plain-http charts/*.tgz oci://"+outside.Host+"/charts")
	user.Write("site/overlays/cluster/charts.yaml", fmt.Sprintf(chartOverlay, repository.URL+"/charts", "oci://"+outside.Host+"/charts"))
	user.LCM("bom", "copy", "copy.tar", "--bom", user.Write("bom.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {include: [builtin],
  exclude: [infrastructure-aws, infrastructure-azure, infrastructure-gcp, infrastructure-hetzner, infrastructure-openstack,
    infrastructure-vcd, infrastructure-vsphere, addon-orc], providers: [{name: overlay-site, version: v1.0.0, source: site}]}}`))
	repository.Close()
	copied := "oci://" + inside + "/acme/bom:v1"
	user.Cold().LCM("bom", "copy", copied, "--bom", "copy.tar")
	generate := []string{"cluster", "generate", "demo", "--bom", copied, "--validate", "strict"}
	proxies := harness.OfKind(harness.Objects(t, user.LCM(generate...).Stdout), "HelmChartProxy")
	if len(proxies) != 2 {
		t.Fatalf("got %v", proxies)
	}
	for _, proxy := range proxies {
		address := harness.At(proxy.Object, "spec.repoURL").(string)
		harness.Contains(t, address, "oci://"+inside+"/acme/bom/")
		harness.Contains(t, user.Run("helm", "template", address+"/web", "--version", "0.1.0+b", "--plain-http").Stdout, "kind: Deployment")
	}
	user.Refused("does not hold the chart tigera-operator", slices.Concat(generate, []string{"--set", "ENABLE_CALICO=true"})...)
}
