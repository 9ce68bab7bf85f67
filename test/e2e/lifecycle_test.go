//go:build e2e

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// endpointOverlay gives a cluster an endpoint on loopback, since the controllers dial it.
const endpointOverlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Cluster"})
---
spec:
  #@overlay/match missing_ok=True
  controlPlaneEndpoint: {host: 127.0.0.1, port: 1}
`

// inTreeOverlay drops the flags of the in-tree cloud provider from gcp's template, which Kubernetes refuses from 1.31 on.
const inTreeOverlay = `#@ load("@ytt:overlay", "overlay")
#@ def without(key):
#@   return lambda left, _: {name: left[name] for name in left if name != key}
#@ end
#@overlay/match by=overlay.subset({"kind": "KubeadmControlPlane"})
---
spec:
  kubeadmConfigSpec:
    initConfiguration:
      #@overlay/replace via=without("kubeletExtraArgs")
      nodeRegistration:
    joinConfiguration:
      #@overlay/replace via=without("kubeletExtraArgs")
      nodeRegistration:
    #@overlay/replace via=without("controllerManager")
    clusterConfiguration:
#@overlay/match by=overlay.subset({"kind": "KubeadmConfigTemplate"})
---
spec:
  template:
    spec:
      joinConfiguration:
        #@overlay/replace via=without("kubeletExtraArgs")
        nodeRegistration:
`

// classOverlay drops the empty lists that vSphere's class gives its workers, which kubeadm's CRD refuses.
const classOverlay = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "ClusterClass"})
---
spec:
  patches:
    #@overlay/match by="name"
    - name: createEmptyArrays
      definitions:
        #@overlay/match by=overlay.index(1)
        #@overlay/remove
        - {}
`

func (m *management) playInfrastructure(t testing.TB) {
	const group = "infrastructure.cluster.x-k8s.io/"
	m.play(t, group+"v1beta1", "GCPCluster", func(*unstructured.Unstructured) string { return `{"ready": true}` })
	m.play(t, group+"v1beta2", "VSphereCluster", func(*unstructured.Unstructured) string {
		return `{"initialization": {"provisioned": true}}`
	})
}

// shows waits until kubectl's output holds want.
func shows(user *harness.User, want string, args ...string) {
	user.T.Helper()
	eventually(user.T, func() error {
		if got := user.Try("kubectl", args...); !strings.Contains(got.Stdout, want) {
			return fmt.Errorf("kubectl %s: want %q, got %s%s\n%s", args, want, got.Stdout, got.Stderr,
				user.Try("kubectl", "get", "clusters", "-A",
					"-o", `jsonpath={.items[*].status.conditions[?(@.type=="TopologyReconciled")].message}`).Stdout)
		}
		return nil
	})
}

// runsVersion says that a control plane's machines have a version. No machine can boot here, so the
// real controller is paused first.
func runsVersion(user *harness.User, namespace, version string) {
	plane := strings.TrimSpace(user.Run("kubectl", "-n", namespace, "get", "kcp", "-o", "name").Stdout)
	user.Run("kubectl", "-n", namespace, "annotate", "--overwrite", plane, "cluster.x-k8s.io/paused=true")
	shows(user, "True", "-n", namespace, "get", plane, "-o", `jsonpath={.status.conditions[?(@.type=="Paused")].status}`)
	user.Run("kubectl", "-n", namespace, "patch", plane, "--subresource=status", "--type=merge",
		"-p", fmt.Sprintf(`{"status": {"version": %q, "versions": null}}`, version))
	// Core ignores the events of a paused object, and looks at it again only when its Cluster changes.
	user.Run("kubectl", "-n", namespace, "annotate", "--overwrite", "clusters", "--all", "test/runs="+version)
}

func remove(user *harness.User, namespace, name string) {
	user.Run("kubectl", "-n", namespace, "annotate", "kcp", "--all", "cluster.x-k8s.io/paused-")
	user.Refused("not confirmed", "cluster", "delete", name, "-n", namespace)
	user.LCM("cluster", "delete", name, "-n", namespace, "-y", "--wait", "--timeout", "2m")
	user.Refused("not found", "cluster", "get", name, "-n", namespace)
}

func (m *management) livePlain(t *testing.T, user *harness.User) {
	create := []string{"cluster", "create", "plain", "-n", "one", "-i", "gcp", "-f", corpus(t, "values", "infrastructure-gcp.yaml"),
		"--kubernetes-version", "v1.33.1", "--overlay", user.Write("endpoint.yaml", endpointOverlay),
		"--overlay", user.Write("in-tree.yaml", inTreeOverlay)}
	user.Refused("infrastructure-docker is not installed",
		"cluster", "create", "other", "-i", "docker", "-p", "development", "--kubernetes-version", "v1.33.1")
	user.Refused("nothing was created", append(create, "-c", "2", "--validate", "off")...)
	if left := user.Run("kubectl", "get", "clusters,gcpclusters,gcpmachinetemplates", "-A", "-o", "name").Stdout; left != "" {
		t.Errorf("a refused cluster left %s", left)
	}
	user.LCM(append(create, "--wait-for", "provisioned", "--timeout", "2m")...)
	user.Refused("already exists", create...)
	hasRows(t, user.LCM("cluster", "list", "-A").Stdout, "plain one Provisioned")
	user.Refused("forbidden", "cluster", "list", "--kubeconfig", user.Path("guest.kubeconfig"))
	shows(user, "secret/plain-kubeconfig", "-n", "one", "get", "secrets", "-o", "name")
	harness.Contains(t, user.LCM("cluster", "kubeconfig", "get", "plain", "-n", "one").Stdout, "server: https://127.0.0.1:1")

	user.Refused("even number", "cluster", "scale", "plain", "-n", "one", "-c", "2", "-w", "5")
	user.Refused("at least one machine", "cluster", "scale", "plain", "-n", "one", "-c", "0")
	user.LCM("cluster", "scale", "plain", "-n", "one", "-c", "3", "-w", "2")
	shows(user, "3 2", "-n", "one", "get", "kcp,md", "-o", "jsonpath={.items[*].spec.replicas}")
	shows(user, "plain-md-0-", "-n", "one", "get", "machines")
	harness.Contains(t, user.LCM("cluster", "get", "plain", "-n", "one").Stdout,
		"GCPCluster/plain", "KubeadmControlPlane/plain-control-plane", "Machine/plain-md-0-")

	upgrade := []string{"cluster", "upgrade", "plain", "-n", "one", "--set", "IMAGE_ID=new-image", "--kubernetes-version"}
	user.Refused("from v1.33.1 to v1.35.0", append(upgrade, "v1.35.0")...)
	runsVersion(user, "one", "v1.33.1")
	user.Refused("the workers are unchanged", append(upgrade, "v1.34.0", "--timeout", "1s")...)
	shows(user, "v1.34.0 v1.33.1", "-n", "one", "get", "kcp,md",
		"-o", "jsonpath={.items[0].spec.version} {.items[1].spec.template.spec.version}")
	// The unfinished upgrade can be taken back to the first image, and on again.
	planeImage := func() string {
		template := user.Run("kubectl", "-n", "one", "get", "kcp", "-o", "jsonpath={..infrastructureRef.name}").Stdout
		return user.Run("kubectl", "-n", "one", "get", "gcpmachinetemplate", template, "-o", "jsonpath={.spec.template.spec.image}").Stdout
	}
	first := user.Run("kubectl", "-n", "one", "get", "gcpmachinetemplate", "plain-control-plane",
		"-o", "jsonpath={.spec.template.spec.image}").Stdout
	for _, image := range []string{first, "new-image"} {
		user.Refused("the workers are unchanged", "cluster", "upgrade", "plain", "-n", "one", "--set", "IMAGE_ID="+image, "--timeout", "1s")
		if got := planeImage(); got != image {
			t.Errorf("the control plane has the image %q, not %q", got, image)
		}
	}
	runsVersion(user, "one", "v1.34.0")
	user.Refused("nothing reads IMAGE", "cluster", "upgrade", "plain", "-n", "one", "--set", "IMAGE=misspelt")
	user.LCM("cluster", "upgrade", "plain", "-n", "one", "--kubernetes-version", "v1.34.0")
	shows(user, "v1.34.0 2", "-n", "one", "get", "md", "plain-md-0", "-o", "jsonpath={.spec.template.spec.version} {.spec.replicas}")
	referenced := user.Run("kubectl", "-n", "one", "get", "kcp,md", "-o", "jsonpath={..infrastructureRef.name}").Stdout
	for _, template := range strings.Fields(referenced) {
		shows(user, "new-image", "-n", "one", "get", "gcpmachinetemplate", template, "-o", "jsonpath={.spec.template.spec.image}")
	}

	// An object that leaves the plan stays.
	note := user.Write("note.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}")
	user.LCM("cluster", "upgrade", "plain", "-n", "one", "--overlay", note)
	emptied := user.Write("note.yaml", "#! nothing")
	harness.Contains(t, user.LCM("cluster", "upgrade", "plain", "-n", "one", "--overlay", emptied).Stderr, "lacks ConfigMap/note")
	user.Run("kubectl", "-n", "one", "get", "configmap", "note")

	misspelt := user.Write("unknown.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: odd}, dta: {}}")
	unknown := []string{"cluster", "upgrade", "plain", "-n", "one", "--overlay", misspelt}
	user.Refused("validation failed", unknown...)
	user.Refused("the server refuses", append(unknown, "--validate", "off")...)

	user.Refused("still in use by Cluster one/plain", "management-cluster", "delete", "gcp")
	remove(user, "one", "plain")
}

func (m *management) liveTopology(t *testing.T, user *harness.User) {
	user.LCM("cluster", "create", "classy", "-n", "two", "-i", "vsphere", "-p", "topology",
		"-f", corpus(t, "values", "infrastructure-vsphere.yaml"),
		"--overlay", user.Write("class.yaml", classOverlay),
		"--set", "CONTROL_PLANE_ENDPOINT_IP=127.0.0.1", "--set", "CONTROL_PLANE_ENDPOINT_PORT=1",
		"--kubernetes-version", "v1.33.1", "--wait-for", "provisioned", "--timeout", "2m")
	harness.Contains(t, user.LCM("cluster", "list", "-n", "two", "-o", "json").Stdout,
		`"phase": "Provisioned"`, `"class": "template"`, `"infrastructure": "VSphereCluster"`)

	user.Refused("even number", "cluster", "scale", "classy", "-n", "two", "-c", "2")
	user.LCM("cluster", "scale", "classy", "-n", "two", "-c", "3", "-w", "4")
	// Core makes the workers only once the control plane runs.
	runsVersion(user, "two", "v1.33.1")
	shows(user, "3 4", "-n", "two", "get", "kcp,md", "-o", "jsonpath={.items[*].spec.replicas}")

	upgrade := []string{"cluster", "upgrade", "classy", "-n", "two", "--kubernetes-version", "v1.34.0"}
	harness.Contains(t, user.LCM(append(upgrade, "--set", "VSPHERE_TEMPLATE=new-image", "--dry-run")...).Stdout,
		"(succeeds template)", "-> new-image")
	user.LCM(append(upgrade, "--set", "VIP_NETWORK_INTERFACE=new-interface")...)
	shows(user, "new-interface", "-n", "two", "get", "cluster", "classy", "-o", "jsonpath={.spec.topology.variables}")
	shows(user, "v1.34.0 v1.33.1", "-n", "two", "get", "kcp,md",
		"-o", "jsonpath={.items[0].spec.version} {.items[1].spec.template.spec.version}")
	runsVersion(user, "two", "v1.34.0")
	shows(user, "v1.34.0", "-n", "two", "get", "md", "-o", "jsonpath={.items[0].spec.template.spec.version}")
	remove(user, "two", "classy")
}

func (m *management) testBundles(t *testing.T, user *harness.User) {
	user.LCM("bundle", "init", "acme", "--name", "infrastructure-acme")
	m.play(t, "infrastructure.cluster.x-k8s.io/v1alpha1", "AcmeCluster", func(*unstructured.Unstructured) string {
		return `{"initialization": {"provisioned": true}}`
	})
	user.Write("acme/overlays/cluster/endpoint.yaml", endpointOverlay)
	passed := user.LCM("bundle", "test", "acme", "--provision", "--wait-for", "provisioned", "--timeout", "2m", "-o", "json")
	harness.Contains(t, passed.Stdout, `"passed": true`, `"install"`, `"core-access"`, `"dry-run"`, `"provision"`)
	if left := user.Run("kubectl", "get", "clusters", "-A", "-o", "name").Stdout; left != "" {
		t.Errorf("the test left %s", left)
	}
	failed := user.With("WORKER_MACHINE_COUNT=many").Try("lcm", "bundle", "test", "acme")
	if failed.Code != 1 || !strings.Contains(failed.Stdout, "WORKER_MACHINE_COUNT") {
		t.Errorf("the environment does not reach the plans: %+v", failed)
	}

	tested := user.LCM("bundle", "test", corpus(t, "providers", "infrastructure-vsphere", "v1.16.1"),
		"-f", corpus(t, "values", "infrastructure-vsphere.yaml"))
	harness.Contains(t, tested.Stdout, "not tried: it needs the CRDs of infrastructure-components-supervisor.yaml")

	// Core may manage the kinds of the usual groups anyway, and those of another only by aggregation.
	user.LCM("bundle", "init", "closed", "--name", "infrastructure-closed")
	for _, file := range []string{"infrastructure-components.yaml", filepath.Join("plans", "dev", "cluster.yaml")} {
		file = filepath.Join("closed", file)
		closing := strings.NewReplacer("infrastructure.cluster.x-k8s.io", "closed.example", "aggregate-to-manager", "other")
		user.Write(file, closing.Replace(user.Read(file)))
	}
	failed = user.Try("lcm", "bundle", "test", "closed")
	if failed.Code != 1 || !strings.Contains(failed.Stdout, "capi-system/capi-manager may not") {
		t.Errorf("a provider that core cannot manage: %+v", failed)
	}
}
