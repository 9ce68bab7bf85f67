//go:build nodes

// Package nodes tests lcm on nodes that real kubeadm boots, in a sandbox of sandbox.sh. Run it with `make e2e-nodes`.
package nodes

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A rig is a user in the sandbox, with lcm, docker, kind, kubectl and clusterctl on PATH, and the corpus's providers in LCM_BOM.
type rig struct {
	*harness.User
	// NodeImage holds every image that a management cluster with the docker provider needs.
	NodeImage string
	// BareNodeImage holds only those of Kubernetes and the CNI.
	BareNodeImage string
	// Values is a file with the Kubernetes version and the node image, for the docker provider's templates.
	Values string
	// CNI is a manifest for CLUSTER_RESOURCES. kind's clusters get it from the node image.
	CNI string
	// KindConfig is a file for one node that has the engine's socket.
	KindConfig string
}

// newRig returns a user with an empty home. Stories share the engine, so they run one at a time: when one ends, every
// container that has appeared since its start is removed.
func newRig(t testing.TB) *rig {
	t.Helper()
	state := os.Getenv("NODES_STATE")
	if state == "" {
		lacking(t, cmp.Or(os.Getenv("NODES_OBSTACLE"), "this test runs only in a sandbox; use `make e2e-nodes`"))
	}
	user := harness.NewUser(t).With("LCM_BOM="+os.Getenv("LCM_BOM"), "CLUSTERCTL_DISABLE_VERSIONCHECK=true")
	// The harness's closed proxy would cut off the nodes, and kind would pass it on to them. The sandbox has no route out anyway.
	user.Env = slices.DeleteFunc(user.Env, func(variable string) bool { return strings.Contains(variable, "_proxy=") })
	harness.Check(t, os.MkdirAll(user.Path("home"), 0o755))
	r := &rig{
		User: user, NodeImage: os.Getenv("NODES_IMAGE"), BareNodeImage: os.Getenv("NODES_BARE_IMAGE"), CNI: os.Getenv("NODES_CNI"),
		Values: filepath.Join(state, "values.yaml"), KindConfig: filepath.Join(state, "kind.yaml"),
	}
	before := r.containers()
	t.Cleanup(func() {
		added := slices.DeleteFunc(r.containers(), func(name string) bool { return slices.Contains(before, name) })
		if t.Failed() {
			r.logNodes(added)
		}
		if len(added) > 0 {
			r.Run("docker", append([]string{"rm", "--force", "--volumes"}, added...)...)
		}
	})
	return r
}

// forTest returns the same rig for a subtest.
func (r *rig) forTest(t testing.TB) *rig {
	copied := *r
	copied.User = r.For(t)
	return &copied
}

// lacking skips a test for want of something, except in CI.
func lacking(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// startKind makes a kind cluster, and makes it the current context of the user's kubeconfig.
func (r *rig) startKind(name string) {
	r.T.Helper()
	r.Run("kind", "create", "cluster", "--name", name, "--config", r.KindConfig, "--wait", "5m")
}

// kubeconfig writes the kubeconfig of a workload cluster, and returns its path.
func (r *rig) kubeconfig(cluster string) string {
	r.T.Helper()
	return r.Write(cluster+".kubeconfig", r.LCM("cluster", "kubeconfig", "get", cluster).Stdout)
}

// containers returns the names of the engine's containers, stopped ones too, that pass the filters of `docker ps`.
func (r *rig) containers(filters ...string) []string {
	r.T.Helper()
	args := []string{"ps", "--all", "--format", "{{.Names}}"}
	for _, filter := range filters {
		args = append(args, "--filter", filter)
	}
	return strings.Fields(r.Run("docker", args...).Stdout)
}

// containersOf returns the nodes and the load balancer of a cluster, whether kind or the docker provider has made it.
func (r *rig) containersOf(cluster string) []string {
	r.T.Helper()
	return r.containers("label=io.x-k8s.kind.cluster=" + cluster)
}

// onNode runs a command that must succeed in a node's container, which has the node's name, and returns its output.
func (r *rig) onNode(node string, command ...string) string {
	r.T.Helper()
	return r.Run("docker", append([]string{"exec", node}, command...)...).Stdout
}

// startRegistry returns the HOST:PORT of a registry with plain HTTP that the user and the nodes can reach. It holds each
// stand-in image under its path without the host, such as cluster-api/cluster-api-controller. All stories share it.
func (r *rig) startRegistry() string {
	r.T.Helper()
	script := harness.Must(filepath.Abs("rig/registry.sh"))(r.T)
	return strings.TrimSpace(r.With("TOOLS="+os.Getenv("TOOLS"), "NODES_STATE="+os.Getenv("NODES_STATE")).Run(script).Stdout)
}

// logNodes shows what a failure would otherwise take with it: the pods of each control plane, and each kubelet's last words.
func (r *rig) logNodes(containers []string) {
	const script = "kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 5s get pods --all-namespaces; " +
		"journalctl --unit kubelet --lines 15 --no-pager"
	for _, name := range containers {
		r.T.Logf("%s:\n%s", name, r.Try("docker", "exec", name, "sh", "-c", script).Stdout)
	}
}
