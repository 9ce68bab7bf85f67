//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

func listImages(user *harness.User, args ...string) (images []lcm.Image) {
	harness.Check(user.T, json.Unmarshal([]byte(user.LCM(append([]string{"bom", "images", "-o", "json"}, args...)...).Stdout), &images))
	return images
}

// TestGuideBuildADistribution gives the guide a mirror with a stand-in for each image that it carries.
func TestGuideBuildADistribution(t *testing.T) {
	t.Parallel()
	needTools(t, "kubeadm")
	registry := dockerRegistry(t)
	user := builtinUser(t).With("REGISTRY=" + registry)
	before, after, _ := strings.Cut(scriptOf(t, "build-a-distribution.md"), "lcm bom copy corp.tar")
	runQuietly(user, before)
	harness.Contains(t, user.Read("demo.yaml"), "owner: payments", "images/v1-34-3", "version: v1.34.3", "kind: ClusterResourceSet")
	user.Refused("at most 20 machines", "cluster", "generate", "demo", "--bom", "bom.yaml", "--set", "CORP_OWNER=a", "-w", "21")

	mirrors := ""
	for _, image := range listImages(user, "--bom", "bom.yaml") {
		if len(image.Variables) == 0 {
			host, _, _ := strings.Cut(image.Image, "/")
			name, _, _ := strings.Cut(image.Image, "@")
			harness.PushImage(t, registry+"/upstream/"+name)
			line := fmt.Sprintf("- {from: \"oci://%s/\", to: \"oci://%s/upstream/%[1]s/\"}\n", host, registry)
			if !strings.Contains(mirrors, line) {
				mirrors += line
			}
		}
	}
	user.Write("config/config.yaml", user.Read("config/config.yaml")+mirrors)
	runQuietly(user.With("LCM_BOM=oci://"+registry+"/corp/bom:v1"), "lcm bom copy corp.tar"+after)
	harness.Contains(t, user.Read("review.txt"), "v1.0.0 -> v1.1.0")

	// The copy must hold each image that kubeadm would pull with the generated config.
	objects := harness.Objects(t, user.Read("inside.yaml"))
	config := kubeadmConfig(t, harness.OfKind(objects, "Cluster")[0], harness.OfKind(objects, "KubeadmControlPlane")[0])
	pulled := strings.Fields(user.Run("kubeadm", "config", "images", "list", "--config", user.Write("kubeadm.yaml", config)).Stdout)
	for _, image := range append(pulled, regexp.MustCompile(`\S*/cni:v1.0.0`).FindString(user.Read("inside.yaml"))) {
		// This kubeadm is newer than the cluster's, and knows only its own pause image.
		image = strings.Replace(image, "pause:3.10.1", "pause:3.10", 1)
		if !strings.HasPrefix(image, registry+"/inside/") {
			t.Fatalf("%s is not pulled from the copy", image)
		}
		repository := harness.Repository(t, image)
		harness.Must(repository.Resolve(t.Context(), repository.Reference.Reference))(t)
	}
}

func TestImagesAreKubeadms(t *testing.T) {
	t.Parallel()
	needTools(t, "kubeadm")
	user, newer := harness.NewUser(t), harness.Must(exec.LookPath("kubeadm"))(t)
	empty := user.Write("bom.yaml", "{apiVersion: lcm/v1, kind: BOM}")
	for _, kubeadm := range []string{newer, filepath.Join(newer, "../../../older/bin/kubeadm")} {
		version := strings.TrimSpace(user.Run(kubeadm, "version", "-o", "short").Stdout)
		want := strings.Fields(user.Run(kubeadm, "config", "images", "list", "--kubernetes-version", version).Stdout)
		var got []string
		for _, image := range listImages(user, "--bom", empty, "--kubernetes-version", version) {
			got = append(got, image.Image)
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v; if kubeadm is a newer patch, run `make facts`", got, want)
		}
	}
}

// TestBuiltinPrerequisites upgrades cert-manager from the version of a stored BOM, and installs what OpenStack needs.
func TestBuiltinPrerequisites(t *testing.T) {
	t.Parallel()
	m := startManagement(t, builtinUser(t))
	m.playDeployments(t)
	m.user = m.user.With("LCM_BOM=" + m.user.Write("current.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [builtin],
  providers: [{name: overlay-loopback, version: v1.0.0, source: %q}]}}`, harness.Must(filepath.Abs("testdata/overlay-loopback"))(t))))
	old := m.user.Write("old.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [current.yaml],
  providers: [{name: cert-manager, version: v1.18.0, source: "builtin://cert-manager", base: {source: %q}}]}}`,
		corpus(t, "providers", "cert-manager", "v1.18.0")))
	m.user.LCM("management-cluster", "apply", "--bom", old, "--timeout", "3m")
	table := m.user.LCM("management-cluster", "apply", "-i", "openstack", "--timeout", "3m").Stdout
	hasRows(t, table, "cert-manager upgrade v1.18.0 v1.21.1")
	if orc := strings.Index(table, "addon-orc"); orc < 0 || orc > strings.Index(table, "infrastructure-openstack") {
		t.Errorf("ORC does not come first:\n%s", table)
	}
	harness.Contains(t, m.kubectl("get", "deployments", "-A", "-o", "wide"), "cert-manager-controller:v1.21.1", "orc-controller-manager")
	m.kubectl("get", "crd", "images.openstack.k-orc.cloud")
}

// followRelease wants a cluster to get its BOM's CNI, and the next release's image by the version alone.
func (s *story) followRelease() {
	bom := func(cni string) string {
		return s.Write("distribution.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q],
  values: {CLUSTER_RESOURCES: "{apiVersion: v1, kind: ConfigMap, metadata: {name: cni, namespace: kube-system}, data: {version: %s}}"},
  kubernetesReleases: [{version: v1.33.1, default: true, values: {infrastructure-docker: {WORKER_IMAGE: 1100ms}}},
    {version: v1.34.0, values: {infrastructure-docker: {WORKER_IMAGE: 1200ms}}}]}}`, s.m.user.Path("in-memory.yaml"), cni))
	}
	delivered := func(other string) (hash string) {
		eventually(s.t, func() error {
			hash = s.kubectl("get", "clusterresourcesetbindings",
				"-o", "jsonpath={.items[*].spec.bindings[*].resources[?(@.applied==true)].hash}")
			if hash == "" || hash == other {
				return fmt.Errorf("the CNI is not applied: %s", s.kubectl("get", "clusterresourcesets", "-o", "yaml"))
			}
			return nil
		})
		return hash
	}
	s.LCM(s.on("apply", "-i", "docker", "-p", s.plan, "--bom", bom("a"), "--wait")...)
	first := delivered("")
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.34", "--bom", bom("b"), "--wait")...)
	delivered(first)
	machines := s.kubectl("get", "machines,devmachines", "-o", "jsonpath={..spec.version} {..startupDuration}")
	if strings.Count(machines, "v1.34.0") != 2 || !strings.Contains(machines, "1.2s") && !strings.Contains(machines, "1200ms") {
		s.t.Errorf("the machines have %s", machines)
	}
}
