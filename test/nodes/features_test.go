//go:build nodes

package nodes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const featureValues = `
ENABLE_AUDIT_LOGGING: true
ENABLE_MHC: true
DELETION_PROTECTION: true
WORKER_ZONES: [east, west]
AUTOSCALER_MIN_SIZE: 1
AUTOSCALER_MAX_SIZE: 2
WORKER_MACHINE_COUNT: 4
APISERVER_EXTRA_ARGS: {token-auth-file: /etc/acme/tokens.csv}
NODE_FILES:
  - {path: /etc/acme/tokens.csv, content: "open-sesame,auditor,42\n", permissions: "0600"}
  - {path: /etc/acme/motd, content: "{{ grüße }} $HOME"}
NODE_POOLS:
  - {name: gpu, zone: east, labels: {team: ml}, taints: ["acme.example/gpu=true:NoSchedule"]}
`

// zones gives the docker provider's cluster two failure domains.
const zones = `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "DevCluster"})
---
spec:
  backend:
    docker:
      #@overlay/match missing_ok=True
      failureDomains: [{name: east, controlPlane: true}, {name: west, controlPlane: true}]
`

// puller runs a container image on each node. No such registry exists, so only a mirror can have it.
const puller = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: puller}
spec:
  selector: {matchLabels: {app: puller}}
  template:
    metadata: {labels: {app: puller}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: pause, image: "unseen.test/pause:3.10", imagePullPolicy: Always}]
`

// wantPulls wants each node of a cluster to pull a container image through its mirror.
func (r *rig) wantPulls(kubeconfig string) {
	r.T.Helper()
	r.Run("kubectl", "--kubeconfig", kubeconfig, "replace", "--force", "-f", r.Write("puller.yaml", puller))
	r.Run("kubectl", "--kubeconfig", kubeconfig, "rollout", "status", "daemonset/puller", "--timeout", "2m")
}

// TestRotatedMirrorPassword changes the password at the mirror, and then in the cluster.
func TestRotatedMirrorPassword(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	r.LCM("management-cluster", "apply", "-i", "docker")
	mirror := r.startFront("first-word")
	r.LCM(append([]string{"cluster", "apply", "demo", "--wait", "--timeout", "6m", "--set-file", "REGISTRY_CA=" + mirror.CA,
		"--set", "REGISTRY_MIRROR=user:first-word@" + mirror.Host}, r.inputs()...)...)
	kubeconfig := r.kubeconfig("demo")
	r.wantPulls(kubeconfig)

	mirror.Password.Store("second-word")
	r.LCM("cluster", "upgrade", "demo", "--set", "REGISTRY_MIRROR=user:second-word@"+mirror.Host, "--wait", "--timeout", "10m")
	r.wantPulls(kubeconfig)
}

// TestFeatures has a cluster that manages itself make another, and looks at what each feature does there.
func TestFeatures(t *testing.T) {
	r := newRig(t)
	r.LCM(r.createArgs("-y")...)
	mirror := r.startFront("mirror-42")
	inputs := append(r.inputs(), "-f", r.Write("features.yaml", featureValues), "--overlay", r.Write("zones.yaml", zones),
		"--set", "NODE_HTTPS_PROXY="+r.startProxy(mirror, "proxy-42"), "--set", "REGISTRY_MIRROR=user:mirror-42@"+frontName,
		"--set-file", "REGISTRY_CA="+mirror.CA, "--set", "DOCKER_NODE_IMAGE="+r.BareNodeImage)
	r.Refused("NTP_SERVERS", slices.Concat([]string{"cluster", "apply", "demo", "--set", "NTP_SERVERS=time.test"}, inputs)...)
	r.LCM(slices.Concat([]string{"cluster", "apply", "demo", "--wait", "--timeout", "8m"}, inputs)...)
	kubeconfig := r.kubeconfig("demo")
	kubectl := func(r *rig, args ...string) string {
		return r.Run("kubectl", append([]string{"--kubeconfig", kubeconfig}, args...)...).Stdout
	}
	nodesOf := func(r *rig, selector string) []string {
		return strings.Fields(kubectl(r, "get", "nodes", "-l", selector, "-o", "jsonpath={.items[*].metadata.name}"))
	}
	controlPlane := nodesOf(r, "node-role.kubernetes.io/control-plane")[0]
	check := func(name string, test func(r *rig)) { t.Run(name, func(t *testing.T) { test(r.forTest(t)) }) }

	check("proxy, mirror and CA", func(r *rig) { r.wantPulls(kubeconfig) })
	check("files", func(r *rig) {
		for _, node := range nodesOf(r, "") {
			const want = "{{ grüße }} $HOME600 root\n"
			if got := r.onNode(node, "sh", "-c", "cat /etc/acme/motd; stat -c '%a %U' /etc/acme/tokens.csv"); got != want {
				r.T.Errorf("%s has %q", node, got)
			}
		}
	})
	check("flags and audit log", func(r *rig) {
		answer := r.onNode(controlPlane, "curl", "-sk", "-H", "Authorization: Bearer open-sesame", "https://localhost:6443/api/v1/pods")
		harness.Contains(r.T, answer, `User \"auditor\" cannot list`)
		harness.Contains(r.T, r.onNode(controlPlane, "grep", "-r", "auditor", "/var/log/kubernetes/audit"), `"code":403`)
	})
	check("zones and the autoscaler's least size", func(r *rig) {
		found := strings.Fields(r.Run("kubectl", "get", "machines", "-o", "jsonpath={.items[*].spec.failureDomain}", "-l",
			"cluster.x-k8s.io/cluster-name=demo,cluster.x-k8s.io/deployment-name,cluster.x-k8s.io/deployment-name!=demo-gpu").Stdout)
		if slices.Sort(found); fmt.Sprint(found) != "[east west]" {
			r.T.Errorf("the workers are in %v", found)
		}
	})
	check("node pool", func(r *rig) {
		harness.Contains(r.T, kubectl(r, "get", "nodes", "-l", "team=ml", "-o", "jsonpath={.items[*].spec.taints}"), "acme.example/gpu")
	})
	check("health check", func(r *rig) {
		// A machine whose node is gone is unhealthy at once.
		sick := nodesOf(r, "team=ml")[0]
		r.onNode(sick, "systemctl", "stop", "kubelet")
		kubectl(r, "delete", "node", sick)
		r.Run("kubectl", "wait", "--for=delete", "machine/"+sick, "--timeout", "3m")
		r.LCM("cluster", "wait", "demo", "--timeout", "4m")
		if now := nodesOf(r, "team=ml"); len(now) != 1 || now[0] == sick {
			r.T.Errorf("the pool had %s, and has %v", sick, now)
		}
	})
	r.LCM(slices.Concat([]string{"cluster", "diff", "demo", "--exit-code"}, inputs)...)
	r.Refused("protected", "cluster", "delete", "demo", "-y")
	r.Refused("still manages default/demo", r.destroyArgs()...)
}
