package bootstrap

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/exec"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// DefaultImage is the container image of kind's node.
const DefaultImage = defaults.Image

// readyFile is made on the node once it is set up. A node without it was cut short, and has never held a cluster.
const readyFile = "/kind/lcm-ready"

// awaitSteady waits until the API server has been ready for some seconds. After a restart of containerd the kubelet may restart it.
const awaitSteady = `steady=0 tries=0
while [ $steady -lt 6 ]; do
  if kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 3s get --raw /readyz >/dev/null 2>&1
  then steady=$((steady + 1)); else steady=0; fi
  [ $((tries += 1)) -lt 180 ] || { echo "the API server does not come back"; exit 1; }
  sleep 1
done`

// KindName returns the name of the kind cluster that serves one management cluster.
func KindName(cluster string) string { return "lcm-bootstrap-" + cluster }

// A kindCluster need not exist.
type kindCluster struct {
	name string
	// dir holds its kubeconfig.
	dir      string
	provider *kind.Provider
	notify   *message.Notifier
}

// findKind refuses a machine without a container engine that answers.
func findKind(name, dir string, notify *message.Notifier) (_ *kindCluster, exists bool, _ error) {
	hint := message.Hint{
		CommandLine: "start Docker, Podman or nerdctl, or name a cluster to use with --bootstrap-kubeconfig",
		API:         "start Docker, Podman or nerdctl, or name a cluster to use in Bootstrap.Target",
	}
	engine, err := kind.DetectNodeProvider()
	if err != nil {
		return nil, false, message.WithHint(errors.New("kind needs a container engine, and none is installed"), hint)
	}
	k := &kindCluster{name: name, dir: dir, provider: kind.NewProvider(engine), notify: notify}
	names, err := k.provider.List()
	if err != nil {
		return nil, false, message.WithHint(fmt.Errorf("the container engine does not answer: %w", withOutput(err)), hint)
	}
	return k, slices.Contains(names, name), nil
}

// withOutput turns the failure of a command that kind ran into the last lines that the command printed.
func withOutput(err error) error {
	failed := exec.RunErrorForError(err)
	if failed == nil || len(bytes.TrimSpace(failed.Output)) == 0 {
		return err
	}
	lines := strings.Split(strings.TrimSpace(string(failed.Output)), "\n")
	return message.Reword(err, strings.Join(lines[max(0, len(lines)-8):], "\n"))
}

func (k *kindCluster) kubeconfig() string { return filepath.Join(k.dir, "kubeconfig") }

// node returns the only node, or nil.
func (k *kindCluster) node() (nodes.Node, error) {
	all, err := k.provider.ListNodes(k.name)
	if len(all) == 0 {
		return nil, withOutput(err)
	}
	return all[0], nil
}

// isReady reports whether a cluster that exists was set up completely. It fails if that cannot be told.
func (k *kindCluster) isReady(ctx context.Context) (bool, error) {
	node, err := k.node()
	if node == nil {
		return false, err
	}
	answer, err := exec.Output(node.CommandContext(ctx, "sh", "-c", `if [ -e "$0" ]; then echo ready; fi`, readyFile))
	if err != nil {
		return false, fmt.Errorf("the container %s may hold a cluster, and does not run; start it: %w", node, withOutput(err))
	}
	return len(answer) > 0, nil
}

func (k *kindCluster) start(ctx context.Context, image string, setup Node) error {
	k.notify.Stepf("Starting the kind cluster %s.", k.name)
	config := &v1alpha4.Cluster{Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: image}}}
	for _, path := range setup.Mounts {
		config.Nodes[0].ExtraMounts = append(config.Nodes[0].ExtraMounts, v1alpha4.Mount{HostPath: path, ContainerPath: path})
	}
	// kind takes no context.
	_, err := syncx.Await(ctx, func() (struct{}, error) {
		return struct{}{}, k.provider.Create(k.name, kind.CreateWithV1Alpha4Config(config), kind.CreateWithKubeconfigPath(k.kubeconfig()))
	})
	if err != nil {
		return fmt.Errorf("kind cannot start a cluster from %s: %w", image, withOutput(err))
	}
	node, err := k.node()
	if node == nil {
		return errors.Join(fmt.Errorf("the kind cluster %s has no node", k.name), err)
	}
	for _, file := range setup.Files {
		const write = `mkdir -p "$(dirname "$0")" && touch "$0" && chmod "$1" "$0" && cat > "$0"`
		command := node.CommandContext(ctx, "sh", "-c", write, file.Path, file.Mode)
		if err := command.SetStdin(bytes.NewReader(file.Content)).Run(); err != nil {
			return fmt.Errorf("writing %s on kind's node: %w", file.Path, withOutput(err))
		}
	}
	commands := slices.Clone(setup.Commands)
	if len(commands) > 0 {
		commands = append(commands, awaitSteady)
	}
	script := strings.Join(append(commands, "touch "+readyFile), "\n")
	if err := node.CommandContext(ctx, "sh", "-e").SetStdin(strings.NewReader(script)).Run(); err != nil {
		return fmt.Errorf("setting up kind's node: %w", withOutput(err))
	}
	return nil
}

// connect writes the kubeconfig anew, since the engine may have given the node another port.
func (k *kindCluster) connect(ctx context.Context) (*kube.Client, error) {
	kubeconfig, err := k.provider.KubeConfig(k.name, false)
	if err != nil {
		return nil, withOutput(err)
	}
	if err := fileset.Replace(k.kubeconfig(), []byte(kubeconfig), 0o600); err != nil {
		return nil, err
	}
	return kube.Connect(ctx, k.kubeconfig(), "", k.notify)
}

func (k *kindCluster) delete() error {
	if err := k.provider.Delete(k.name, k.kubeconfig()); err != nil {
		return withOutput(err)
	}
	return os.RemoveAll(k.kubeconfig())
}
