//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// What the Tanzu CLI derives from the example BOMs of tanzu-framework v0.28.1.
const (
	tkr        = "v1.23.8+vmware.2-tkg.1"
	tkgDerived = `{TKG_DEFAULT_BOM: tkg-bom.yaml, TKG_VERSION: v1.6.0,
  KUBERNETES_RELEASE: v1.23.8---vmware.2-tkg.1, KUBERNETES_VERSION: v1.23.8+vmware.2,
  TKG_CLUSTER_ROLE: workload, BUILD_EDITION: tkg, NAMESPACE: default,
  CLUSTER_CIDR: 100.96.0.0/11, SERVICE_CIDR: 100.64.0.0/13, CORE_DNS_IP: 100.64.0.10,
  CLUSTER_NAME: demo, CLUSTER_PLAN: %[1]s, PROVIDER_TYPE: %[2]s, CLUSTER_CLASS: tkg-%[2]s-default-v1.0.0, %[3]s, %[4]s}`
	ubuntu = "OS_NAME: ubuntu, OS_VERSION: 20.04, OS_ARCH: amd64"
)

var tkgImages = map[string]string{
	"docker":  `DOCKER_MACHINE_TEMPLATE_IMAGE: "projects-stg.registry.vmware.com/tkg/kind/node:v1.23.8_vmware.2-tkg.1_v0.11.1"`,
	"vsphere": ubuntu,
	"aws":     ubuntu + ", AWS_AMI_ID: ami-07b4ff8dd9ac8b4f9",
	"azure": ubuntu + `, AZURE_IMAGE_RESOURCE_GROUP: image-building-vpn-default, AZURE_IMAGE_NAME: ubuntu-2004,
  AZURE_IMAGE_GALLERY: TKG_Gallery,
  AZURE_IMAGE_SUBSCRIPTION_ID: 0668300f-64d7-45e7-aa97-246205360f1b, AZURE_IMAGE_VERSION: 2207.1923.3319`,
}

// tanzuFolder makes the user's tkg/ out of the checkout in LCM_TANZU_FRAMEWORK.
func tanzuFolder(user *harness.User, checkout string) {
	harness.Check(user.T, os.CopyFS(user.Path("tkg/providers"), os.DirFS(filepath.Join(checkout, "providers"))))
	harness.Check(user.T, os.CopyFS(user.Path("tkg/bom"), os.DirFS(filepath.Join(checkout, "docs/cli/tkgctl/example-boms"))))
}

// tanzuCall returns the arguments with which the ytt CLI renders a TemplateDefinition, and the user's config file.
func tanzuCall(user *harness.User, provider, plan, definition string) (args []string, config string) {
	t := user.T
	config = harness.Must(filepath.Abs("testdata/tkg/" + provider + ".yaml"))(t)
	counts := "CONTROL_PLANE_MACHINE_COUNT: 1, WORKER_MACHINE_COUNT: 1, WORKER_MACHINE_COUNT_0: 1"
	if strings.HasPrefix(plan, "prod") {
		first, others := 1, 1
		if provider == "docker" {
			first, others = 3, 0
		}
		counts = fmt.Sprintf("CONTROL_PLANE_MACHINE_COUNT: 3, WORKER_MACHINE_COUNT: %d, "+
			"WORKER_MACHINE_COUNT_0: %[1]d, WORKER_MACHINE_COUNT_1: %d, WORKER_MACHINE_COUNT_2: %[2]d", first, others)
	}
	// Tanzu passes only the keys that the templates declare.
	var given, declared map[string]json.RawMessage
	harness.Check(t, cmp.Or(yaml.Unmarshal(fmt.Appendf(nil, tkgDerived, plan, provider, counts, tkgImages[provider]), &given),
		yaml.Unmarshal([]byte(read(t, config)), &given), yaml.Unmarshal([]byte(user.Read("tkg/providers/config_default.yaml")), &declared)))
	maps.DeleteFunc(given, func(key string, _ json.RawMessage) bool { return declared[key] == nil })
	args = []string{"--data-values-file", user.Write("values.json", string(harness.Must(json.Marshal(given))(t)))}
	var parsed struct {
		Spec struct {
			Paths []struct{ Path, Filemark string }
		}
	}
	pattern := user.Path("tkg/providers/infrastructure-" + provider + "/v*/" + definition)
	harness.Check(t, yaml.Unmarshal([]byte(read(t, harness.Must(filepath.Glob(pattern))(t)[0])), &parsed))
	for _, named := range parsed.Spec.Paths {
		if args = append(args, "-f", "tkg/"+named.Path); named.Filemark != "" {
			args = append(args, "--file-mark", "tk*-bom.yaml:type="+named.Filemark)
		}
	}
	return args, config
}

func withoutNamespaces(t testing.TB, manifest string) []*unstructured.Unstructured {
	objects := harness.Objects(t, manifest)
	for _, object := range objects {
		object.SetNamespace("")
	}
	return objects
}

// TestTanzu compares lcm with the ytt CLI on Tanzu's real tree, or else on the small one of the CLI tests.
func TestTanzu(t *testing.T) {
	t.Parallel()
	needTools(t, "ytt")
	checkout := os.Getenv("LCM_TANZU_FRAMEWORK")
	user, host := harness.NewUser(t), dockerRegistry(t)
	providers := []string{"docker", "vsphere", "aws", "azure"}
	if checkout != "" {
		tanzuFolder(user, checkout)
	} else {
		t.Log("using a small tree; set LCM_TANZU_FRAMEWORK to a checkout of tanzu-framework v0.28.1 for the real one")
		harness.Check(t, os.CopyFS(user.Path("tkg"), os.DirFS("../cli/testdata/tkg")))
		providers = []string{"vsphere"}
	}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	harness.Check(t, cmp.Or(archive.AddFS(os.DirFS(user.Path("tkg/providers"))), archive.Close()))
	const layerType = "application/vnd.oci.image.layer.v1.tar+gzip"
	harness.PushImage(t, host+"/tkg/tanzu_core/provider/provider-templates:v0.25.0-6-g69f03af9",
		harness.Layer{MediaType: layerType, Data: harness.Gzip(t, layer.Bytes())})
	tkrArchive := harness.Tar(t, "tkr.yaml", user.Read("tkg/bom/tkr-bom.yaml"))
	harness.PushImage(t, host+"/tkg/tkr-bom:"+strings.ReplaceAll(tkr, "+", "_"),
		harness.Layer{MediaType: layerType, Data: harness.Gzip(t, tkrArchive)})
	// A mirror, unlike TKG_CUSTOM_IMAGE_REPOSITORY, leaves the output as it is.
	user.Write("config/config.yaml", "mirrors: [{from: oci://projects-stg.registry.vmware.com/, to: oci://"+host+"/}, "+
		"{from: oci://registry.example/, to: oci://"+host+"/}]")
	user.Write("elsewhere/tkg-bom.yaml", user.Read("tkg/bom/tkg-bom.yaml"))
	user.LCM("bom", "import", "tkg/bom/tkg-bom.yaml", "imported")

	for _, provider := range providers {
		for _, plan := range []string{"dev", "prod", "devcc", "prodcc"} {
			args, config := tanzuCall(user, provider, plan, "cluster-template-definition-"+plan+".yaml")
			want := user.Run("ytt", args...).Stdout
			if strings.HasSuffix(plan, "cc") {
				args, _ = tanzuCall(user, provider, plan, "clusterclass-tkg-"+provider+"-default.yaml")
				want = user.Run("ytt", args...).Stdout + "---\n" + want
			}
			for _, bom := range []string{"tkg/bom/tkg-bom.yaml", "elsewhere/tkg-bom.yaml", "imported/bom.yaml"} {
				got := user.LCM("cluster", "create", "demo", "--dry-run", "-f", config, "-p", plan, "--bom", bom).Stdout
				if diff := gocmp.Diff(withoutNamespaces(t, want), withoutNamespaces(t, got)); diff != "" {
					t.Errorf("%s %s from %s:\n%.3000s", provider, plan, bom, diff)
				}
			}
		}
	}

	user = user.With("LCM_BOM=" + user.Write("both.yaml", fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, "+
		"spec: {include: [tkg/bom/tkg-bom.yaml], providers: [{name: infrastructure-gcp, version: v1.12.0, source: %q}]}}",
		corpus(t, "providers", "infrastructure-gcp", "v1.12.0"))))
	gcp := row{provider: "infrastructure-gcp", version: "v1.12.0", plan: "default"}
	harness.Contains(t, user.LCM(gcp.args(t, "--skip-rule", "boot")...).Stdout, "kind: GCPCluster")
	_, config := tanzuCall(user, "vsphere", "dev", "cluster-template-definition-dev.yaml")
	harness.Contains(t, user.LCM("cluster", "generate", "demo", "-f", config).Stdout, "kind: Cluster\n")
}
