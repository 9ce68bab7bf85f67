//go:build e2e

package e2e

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A management is a real API server with the controller manager, and a user whose kubeconfig names it.
type management struct {
	*apiServer
	user *harness.User
	// webhooks is the address at which startControllers serves them.
	webhooks string
}

func startManagement(t testing.TB, user *harness.User) *management {
	needTools(t, "kube-controller-manager")
	m := &management{apiServer: startAPIServer(t), user: user, webhooks: freeAddress(t)}
	kubeconfig := m.kubeconfig(t, "admin", "system:masters")
	background(t, user.Command("kube-controller-manager", "--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=namespace-controller,garbage-collector-controller,clusterrole-aggregation-controller"))
	ca := base64.StdEncoding.EncodeToString([]byte(user.Certify("tls")))
	m.user = user.With("KUBECONFIG="+kubeconfig, "WEBHOOK_ADDRESS="+m.webhooks, "WEBHOOK_CA="+ca)
	return m
}

func (m *management) kubeconfig(t testing.TB, name string, groups ...string) string {
	account := harness.Must(m.AddUser(envtest.User{Name: name, Groups: groups}, nil))(t)
	return m.user.Write(name+".kubeconfig", string(harness.Must(account.KubeConfig())(t)))
}

// bom writes a BOM of the corpus, with the chosen releases and with the webhooks on loopback.
func (m *management) bom(name string, chosen ...string) string {
	overlay := harness.Must(filepath.Abs("testdata/overlay-loopback"))(m.user.T)
	entry := fmt.Sprintf("  - {name: overlay-loopback, version: v1.0.0, source: %q}\n", overlay)
	return m.user.Write(name, corpusBOM(m.user.T, fromFolder, chosen...)+entry)
}

func (m *management) kubectl(args ...string) string {
	m.user.T.Helper()
	return m.user.Run("kubectl", args...).Stdout
}

func object(apiVersion, kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
}

// play stands in for a controller until the test ends: it patches the status of each object of a kind.
func (m *management) play(t testing.TB, apiVersion, kind string, status func(*unstructured.Unstructured) string) {
	c := harness.Must(client.New(m.config, client.Options{}))(t)
	go func(ctx context.Context) {
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			list := &unstructured.UnstructuredList{Object: object(apiVersion, kind+"List").Object}
			// As with a real controller, a failed round is followed by another.
			_ = c.List(ctx, list)
			for _, item := range list.Items {
				if patch := status(&item); patch != "" {
					_ = c.Status().Patch(ctx, &item, client.RawPatch(types.MergePatchType, []byte(`{"status": `+patch+`}`)))
				}
			}
		}
	}(t.Context())
}

func (m *management) playDeployments(t testing.TB) {
	m.play(t, "apps/v1", "Deployment", func(deployment *unstructured.Unstructured) string {
		if harness.At(deployment.Object, "status.observedGeneration") == deployment.GetGeneration() {
			return ""
		}
		return fmt.Sprintf(`{"observedGeneration": %d, "conditions": [{"type": "Available", "status": "True"}]}`,
			deployment.GetGeneration())
	})
}

// state returns text that changes whenever an installer writes.
func (m *management) state() string {
	return m.kubectl("get", "namespaces,crds,secrets,deployments,serviceaccounts,clusterrolebindings", "-A",
		"-o", "jsonpath={range .items[*]}{.metadata.name} {.metadata.generation} {.data}{end}")
}

// hasRows reports each row that a table lacks, whatever the width of its columns.
func hasRows(t testing.TB, table string, rows ...string) {
	t.Helper()
	harness.Contains(t, strings.Join(strings.Fields(table), " "), rows...)
}

var olderReleases = []string{
	"cluster-api/v1.13.5", "bootstrap-kubeadm/v1.13.5", "control-plane-kubeadm/v1.13.5", "infrastructure-gcp/v1.11.2",
}

const scaleOverlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Deployment", "metadata": {"name": "capg-controller-manager"}})
---
spec:
  replicas: 3
`

func TestManagementCluster(t *testing.T) {
	t.Parallel()
	m := startManagement(t, harness.NewUser(t))
	old, current := m.bom("old.yaml", olderReleases...), m.bom("new.yaml")
	user, given := m.user, m.user.With(credentials...).With("CLUSTER_TOPOLOGY=true")
	apply := func(bom string, more ...string) []string {
		return append([]string{"management-cluster", "apply", "--bom", bom}, more...)
	}

	empty := m.state()
	given.Refused("forbidden", apply(old, "-i", "gcp", "--kubeconfig", m.kubeconfig(t, "guest"))...)
	user.Refused("GCP_B64ENCODED_CREDENTIALS", apply(old, "-i", "gcp")...)
	hasRows(t, given.LCM(apply(old, "-i", "gcp", "--dry-run")...).Stdout, "infrastructure-gcp install - v1.11.2")
	user.Refused("Cluster API is not installed", "cluster", "list")
	if m.state() != empty {
		t.Fatal("a refusal or a dry run changed the cluster")
	}

	// A run that is killed, and one that times out, are finished by the next.
	install := apply(old, "-i", "gcp,vsphere,hetzner", "--overlay", user.Write("scale.yaml", scaleOverlay))
	killed := given.Command("lcm", install...)
	background(t, killed)
	eventually(t, func() error {
		return m.Get(t.Context(), client.ObjectKey{Name: "capi-system"}, object("v1", "Namespace"))
	})
	harness.Check(t, killed.Process.Kill())
	given.Refused("timed out waiting for the controllers (Deployment", append(install, "--timeout", "25s")...)
	hasRows(t, user.LCM("management-cluster", "get", "--bom", current).Stdout, "waiting for Deployment capg-system/capg-controller-manager")
	m.playDeployments(t)
	if table := given.LCM(install...).Stdout; strings.Count(table, " none ") != 7 {
		t.Errorf("a repeated apply has work to do:\n%s", table)
	}

	// The upgrade needs neither the values nor the overlay again, and prunes what no version has.
	m.kubectl("-n", "capg-system", "create", "configmap", "dropped")
	m.kubectl("-n", "capg-system", "create", "configmap", "mine")
	m.kubectl("-n", "capg-system", "label", "configmap", "dropped",
		"clusterctl.cluster.x-k8s.io=", "cluster.x-k8s.io/provider=infrastructure-gcp")
	hasRows(t, user.LCM(apply(current, "-i", "gcp", "--dry-run")...).Stdout, "prune ConfigMap capg-system/dropped")
	harness.Contains(t, user.LCM(apply(current, "--dry-run")...).Stderr, "infrastructure-gcp v1.11.2 is installed, and the BOM has v1.12.0")
	m.stopsOldPods(t, apply(current, "-i", "gcp"))
	hasRows(t, user.LCM(apply(current, "-i", "gcp")...).Stdout, "infrastructure-gcp upgrade v1.11.2 v1.12.0")
	harness.Contains(t, m.kubectl("get", "deployments", "-A", "-o", "yaml"), "replicas: 3", "ClusterTopology=true", "v1.12.0")
	if got := m.kubectl("-n", "capg-system", "get", "configmaps", "-o", "name"); got != "configmap/mine\n" {
		t.Errorf("after pruning: %s", got)
	}
	hasRows(t, user.LCM("management-cluster", "get", "--bom", old).Stdout,
		"v1.12.0 v1.11.2", "infrastructure-hetzner", "bootstrap-kubeadm", "control-plane-kubeadm")

	before := m.state()
	user.Refused("would be a downgrade", apply(old, "-i", "gcp")...)
	m.refusesBadReleases(t, current)
	user.Refused("it is needed by", "management-cluster", "delete", "cluster-api")
	user.Refused("is ambiguous", "management-cluster", "delete", "kubeadm")
	if m.state() != before {
		t.Error("a refusal changed the cluster")
	}

	user = user.With("LCM_BOM=" + current)
	m.startControllers(t)
	m.playInfrastructure(t)
	t.Run("plain cluster", func(t *testing.T) { m.livePlain(t, user.For(t)) })
	t.Run("ClusterClass cluster", func(t *testing.T) { m.liveTopology(t, user.For(t)) })
	t.Run("bundle test", func(t *testing.T) { m.testBundles(t, user.For(t)) })

	user.LCM("management-cluster", "delete", "hetzner")
	left := m.kubectl("get", "deployments,clusterroles,providers", "-A",
		"-l", "cluster.x-k8s.io/provider=infrastructure-hetzner", "-o", "name")
	if left != "" {
		t.Errorf("the provider left %s", left)
	}
	m.kubectl("get", "crd", "hetznerclusters.infrastructure.cluster.x-k8s.io")
}

// stopsOldPods wants an upgrade to leave a provider's CRDs alone while one of its old pods runs.
func (m *management) stopsOldPods(t *testing.T, upgrade []string) {
	const deployment = "deployment/capg-controller-manager"
	setPods := func(count string) {
		m.kubectl("-n", "capg-system", "patch", deployment, "--subresource=status", "--type=merge",
			"-p", `{"status": {"replicas": `+count+`}}`)
	}
	crds := func() string {
		return m.kubectl("get", "crds", "-l", "cluster.x-k8s.io/provider=infrastructure-gcp", "-o", "jsonpath={..generation}")
	}
	setPods("1")
	before := crds()
	m.user.Refused("the old pods of Deployment/capg-controller-manager", append(upgrade, "--timeout", "30s")...)
	if wanted := m.kubectl("-n", "capg-system", "get", deployment, "-o", "jsonpath={.spec.replicas}"); wanted != "0" || crds() != before {
		t.Errorf("with an old pod, the Deployment wants %s, and the CRDs went from %s to %s", wanted, before, crds())
	}
	setPods("0")
}

// refusesBadReleases tries releases of gcp that would break the cluster.
func (m *management) refusesBadReleases(t *testing.T, bom string) {
	release := corpus(t, "providers", "infrastructure-gcp", "v1.12.0")
	components := read(t, filepath.Join(release, "infrastructure-components.yaml"))
	for want, files := range map[string][2]string{
		"no release series 1.13": {"[{major: 1, minor: 12, contract: v1beta1}]", components},
		"does not take v1alpha4": {"[{major: 1, minor: 13, contract: v1alpha4}]", components},
		"drops the stored version": {
			"[{major: 1, minor: 13, contract: v1beta1}]", strings.ReplaceAll(components, "name: v1beta1\n", "name: v2\n"),
		},
	} {
		m.user.Write("bad/metadata.yaml", "releaseSeries: "+files[0])
		m.user.Write("bad/infrastructure-components.yaml", files[1])
		m.user.Refused(want, "management-cluster", "apply", "-i", "gcp", "--bom", m.user.Write("bad.yaml",
			fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], "+
				"providers: [{name: infrastructure-gcp, version: v1.13.0, source: ./bad}]}}", bom)))
	}
}

// keepsAndConfirms follows a Deployment that was made by hand, with an overlay that a value turns on.
func (m *management) keepsAndConfirms(t *testing.T, user *harness.User) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: proxy, namespace: capg-system},
  spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: c, image: i, args: [%s], env: [{name: PROXY, value: "http://u:%s@proxy"}]}]}}}}`
	m.kubectl("create", "-f", user.Write("live.yaml", fmt.Sprintf(deployment, "--kept, --by-hand", "old-password")))
	user.Write("proxy/overlays/components/proxy.yaml", fmt.Sprintf(deployment, "--kept", "new-password"))
	user.Write("proxy/provider.yaml",
		"{apiVersion: lcm/v1, kind: Provider, metadata: {name: overlay-proxy}, spec: {version: v1.0.0, activatedBy: [WITH_PROXY]}}")
	apply := []string{"management-cluster", "apply", "-i", "gcp", "--bom", user.Write("proxy.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {include: [./bom.yaml], "+
			"providers: [{name: overlay-proxy, version: v1.0.0, source: ./proxy}]}}")}
	plan := user.LCM(append(apply, "--set", "WITH_PROXY=1", "--dry-run", "-o", "json")...).Stdout
	if harness.Contains(t, plan, "--by-hand is removed", "PROXY changes"); strings.Contains(plan, "-password") {
		t.Errorf("the plan holds a password: %s", plan)
	}
	user.LCM(append(apply, "--set", "WITH_PROXY=1", "-y")...)
	if again := user.LCM(append(apply, "--dry-run")...).Stdout; strings.Contains(again, "prune") {
		t.Errorf("the next apply drops the overlay:\n%s", again)
	}
}

// TestTakeOver has lcm follow clusterctl, and clusterctl follow lcm, beside a cert-manager of neither's.
func TestTakeOver(t *testing.T) {
	t.Parallel()
	m := startManagement(t, clusterctlUser(t))
	user := m.user.With(credentials...).With("LCM_BOM=" + m.user.Write("bom.yaml", corpusBOM(t, fromFolder, "infrastructure-gcp/v1.11.2")))
	certManager := read(t, corpus(t, "providers", "cert-manager", "v1.18.0", "cert-manager.yaml"))
	for _, crd := range harness.OfKind(harness.Objects(t, certManager), "CustomResourceDefinition") {
		harness.Check(t, m.Create(t.Context(), crd))
	}
	m.playDeployments(t)
	user.With("CLUSTER_TOPOLOGY=true").Run("clusterctl", "init", "--core", "cluster-api:v1.13.5",
		"-b", "kubeadm:v1.13.5", "-c", "kubeadm:v1.13.5")

	refused := user.Refused("not confirmed", "management-cluster", "apply", "-i", "gcp")
	harness.Contains(t, refused.Stderr, "feature gate ClusterTopology changes from true to false",
		"Using the cluster's own cert-manager", "has CRDs but no Deployment")
	hasRows(t, user.LCM("management-cluster", "apply", "-i", "gcp", "--set", "CLUSTER_TOPOLOGY=true", "-y").Stdout,
		"cluster-api upgrade v1.13.5 v1.14.0")
	if labels := m.kubectl("get", "crd", "issuers.cert-manager.io", "--show-labels"); strings.Contains(labels, "clusterctl") {
		t.Errorf("cert-manager was taken over: %s", labels)
	}
	user.Refused("left alone", "management-cluster", "delete", "cert-manager")

	alone := user.Write("alone.yaml", fmt.Sprintf(
		"{apiVersion: lcm/v1, kind: BOM, spec: {providers: [{name: cert-manager, version: v1.18.0, source: %q}]}}",
		corpus(t, "providers", "cert-manager", "v1.18.0")))
	before := m.state()
	if user.LCM("management-cluster", "apply", "--bom", alone); m.state() != before {
		t.Error("a BOM with nothing to install changed the cluster")
	}

	m.keepsAndConfirms(t, user)

	user.Run("clusterctl", "upgrade", "apply", "--infrastructure", "gcp:v1.12.0")
	hasRows(t, user.LCM("management-cluster", "get").Stdout, "v1.12.0 v1.11.2")
	user.Run("clusterctl", "delete", "--infrastructure", "gcp")
	if table := user.LCM("management-cluster", "get").Stdout; strings.Contains(table, "gcp") {
		t.Errorf("clusterctl did not delete lcm's provider:\n%s", table)
	}
}

// TestKubectlAppliesTheComponents follows the manual's way for a fresh cluster.
func TestKubectlAppliesTheComponents(t *testing.T) {
	t.Parallel()
	m := startManagement(t, harness.NewUser(t))
	// No pod serves cert-manager's webhook here, so the BOM leaves it out.
	bom := harness.Must(filepath.Abs("../cli/testdata/fixtures/bom.yaml"))(t)
	m.user.Write("providers.yaml", m.user.LCM("management-cluster", "generate", "--bom", bom).Stdout)
	loop := regexp.MustCompile(`(?m)^until kubectl apply.*$`).FindString(read(t, "../../docs/management-clusters.md"))
	m.user.Run("timeout", "120", "sh", "-c", loop)
	harness.Contains(t, m.kubectl("get", "providers", "-A"), "cluster-api")
}
