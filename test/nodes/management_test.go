//go:build nodes

package nodes

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// createArgs returns the command that makes the management cluster hub.
func (r *rig) createArgs(more ...string) []string {
	command := []string{"management-cluster", "create", "hub", "--bootstrap-image", r.NodeImage, "--timeout", "8m"}
	return slices.Concat(command, r.inputs(), more)
}

func (r *rig) inputs() []string {
	return []string{"-i", "docker", "-f", r.Values, "--set-file", "CLUSTER_RESOURCES=" + r.CNI}
}

// A cue is the text of a step, and the time after it at which to kill lcm.
type cue struct {
	text  string
	delay time.Duration
}

// killAt runs lcm, and kills it with the programs that it has started, as a machine's power failure would.
func (r *rig) killAt(at cue, args ...string) {
	r.T.Helper()
	cmd := r.Command("lcm", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lines := bufio.NewScanner(harness.Must(cmd.StderrPipe())(r.T))
	harness.Check(r.T, cmd.Start())
	var said []string
	for lines.Scan() {
		if said = append(said, lines.Text()); strings.Contains(lines.Text(), at.text) {
			time.Sleep(at.delay)
			harness.Check(r.T, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
			break
		}
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != -1 {
		r.T.Fatalf("lcm ended before it was killed at %q:\n%s", at.text, strings.Join(said, "\n"))
	}
	r.T.Logf("killed after:\n%s", strings.Join(said, "\n"))
}

// machines returns the provider IDs of the machines that a context manages.
func (r *rig) machines(args ...string) string {
	return r.Run("kubectl", append(args, "get", "machines", "-A", "-o", "jsonpath={.items[*].spec.providerID}")...).Stdout
}

// wantSelfHosted wants hub to be the only cluster, to be as its inputs say, and to be able to make a machine for itself.
func (r *rig) wantSelfHosted() {
	r.T.Helper()
	if all, own := r.containers(), r.containersOf("hub"); len(all) != 3 || len(own) != 3 {
		r.T.Fatalf("want only hub's two nodes and its load balancer, got %v", all)
	}
	r.LCM(append([]string{"cluster", "diff", "hub", "--exit-code"}, r.inputs()...)...)
	harness.Contains(r.T, r.LCM("management-cluster", "apply", "-i", "docker", "--dry-run", "-o", "json").Stdout, `"action": "none"`)
	r.Refused("management cluster itself", "cluster", "delete", "hub", "-y")
	r.LCM("cluster", "scale", "hub", "-w", "2", "--wait", "--timeout", "4m")
	if nodes := r.Run("kubectl", "get", "nodes", "-o", "name").Stdout; strings.Count(nodes, "\n") != 3 {
		r.T.Errorf("after a scale there are the nodes:\n%s", nodes)
	}
}

func (r *rig) destroyArgs() []string {
	return []string{"management-cluster", "destroy", "hub", "--bootstrap-image", r.NodeImage, "--timeout", "8m", "-y"}
}

func (r *rig) wantNothingLeft() {
	r.T.Helper()
	if left := r.containers(); len(left) > 0 {
		r.T.Errorf("there are still %v", left)
	}
	if contexts := r.Run("kubectl", "config", "get-contexts", "-o", "name").Stdout; contexts != "" {
		r.T.Errorf("the kubeconfig still has %s", contexts)
	}
}

// TestCreateAndDestroy is the story that every change runs.
func TestCreateAndDestroy(t *testing.T) {
	r := newRig(t)
	r.Refused("CNI", "management-cluster", "create", "hub", "-i", "docker", "-f", r.Values, "-y")
	r.Refused("/var/run/docker.sock", r.createArgs()...)
	r.wantNothingLeft()

	t.Log(r.LCM(r.createArgs("-y")...).Stderr)
	r.wantSelfHosted()
	t.Log(r.LCM(r.destroyArgs()...).Stderr)
	r.wantNothingLeft()
}

// TestCreateBehindAMirrorAndAProxy has nodes, and kind, that can get the controllers only from a mirror. Their proxy does not answer.
func TestCreateBehindAMirrorAndAProxy(t *testing.T) {
	r := newRig(t)
	const password = "swordfish-42"
	registry := r.startRegistry()
	host, _, _ := strings.Cut(registry, ":")
	r.LCM(r.createArgs("-y", "--bootstrap-image", r.BareNodeImage, "--set", "DOCKER_NODE_IMAGE="+r.BareNodeImage,
		"--set", "REGISTRY_MIRROR=http://"+registry, "--set", "NODE_NO_PROXY="+host,
		"--set", "NODE_HTTPS_PROXY=http://user:"+password+"@"+host+":1")...)
	nodes := strings.Fields(r.Run("kubectl", "get", "nodes", "-o", "jsonpath={.items[*].metadata.name}").Stdout)
	if len(nodes) != 2 {
		t.Fatalf("there are the nodes %v", nodes)
	}
	for _, node := range nodes {
		harness.Contains(t, r.onNode(node, "sh", "-c", "cat /proc/$(pidof containerd)/environ"), password)
		if shown := r.onNode(node, "systemctl", "show", "containerd", "kubelet"); strings.Contains(shown, password) {
			t.Errorf("every user of %s can read the proxy's password", node)
		}
	}
}

// TestCreateNamesTheCause fails on a controller that cannot be pulled, and then on a first machine that does not boot.
func TestCreateNamesTheCause(t *testing.T) {
	r := newRig(t)
	missing := r.Write("missing.yaml", `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "Deployment", "metadata": {"name": "capd-controller-manager"}})
---
spec:
  template:
    spec:
      containers:
        #@overlay/match by="name"
        - {name: manager, image: "lcm.test/missing:1"}
`)
	result := r.Try("lcm", r.createArgs("-y", "--provider-overlay", missing, "--timeout", "150s")...)
	harness.Contains(t, result.Stderr, "of the container image lcm.test/missing:1", "lcm-bootstrap-hub is kept")
	if result.Code != 1 || len(r.containers()) != 1 {
		t.Errorf("exit %d, with the containers %v", result.Code, r.containers())
	}
	r.LCM(r.destroyArgs()...)
	r.wantNothingLeft()

	broken := r.Write("broken.yaml", `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "KubeadmControlPlane"})
---
spec:
  kubeadmConfigSpec:
    #@overlay/match missing_ok=True
    preKubeadmCommands: [no-such-program]
`)
	r.killAt(cue{"no-such-program", 0}, r.createArgs("-y", "--overlay", broken)...)
	r.LCM(r.destroyArgs()...)
	r.wantNothingLeft()
}

// imitateManagedControlPlane gives hub a kubeconfig for people, and lets the credentials of its context expire.
func (r *rig) imitateManagedControlPlane() {
	r.Run("sh", "-ec", `
		kubectl config view --raw --minify --context hub-admin@hub >person
		k="kubectl --kubeconfig person"
		$k create serviceaccount person
		$k create clusterrolebinding person --clusterrole cluster-admin --serviceaccount default:person
		$k config set-credentials person --token "$($k create token person)"
		$k config set-context --current --user person
		$k create secret generic hub-user-kubeconfig --from-file value=person
		kubectl config delete-user hub-admin@hub
		kubectl config set-credentials hub-admin@hub --token expired`)
}

// TestKilledInEachStep repeats each command, and kills it one step later each time.
func TestKilledInEachStep(t *testing.T) {
	r := newRig(t)
	for _, at := range []cue{
		{"Starting the kind cluster", 5 * time.Second}, {"Installing cert-manager", 300 * time.Millisecond},
		{"Installing infrastructure-docker", 0}, {"Created cluster hub", 3 * time.Second}, {"Installing cluster-api", 0},
		{"Moving 1 cluster", 300 * time.Millisecond}, {"Copying", 500 * time.Millisecond},
	} {
		r.killAt(at, r.createArgs("-y")...)
	}
	r.imitateManagedControlPlane()
	r.killAt(cue{"Handing", 300 * time.Millisecond}, r.createArgs("-y")...)
	r.killAt(cue{"Removing the kind cluster", 0}, r.createArgs("-y")...)
	r.LCM(r.createArgs("-y")...)
	harness.Contains(t, r.Run("kubectl", "auth", "whoami").Stdout, "system:serviceaccount:default:person")
	r.wantSelfHosted()

	for _, at := range []cue{
		{"Starting the kind cluster", 5 * time.Second}, {"Installing cluster-api", 0}, {"Copying", 500 * time.Millisecond},
		{"Handing", 300 * time.Millisecond}, {"is being deleted", time.Second},
	} {
		r.killAt(at, r.destroyArgs()...)
	}
	// A provider that is already installed takes a new value.
	r.killAt(cue{"Updating cluster-api", time.Second}, append(r.destroyArgs(), "--set", "CAPI_DIAGNOSTICS_ADDRESS=:8444")...)
	r.killAt(cue{"Removing the kind cluster", 0}, append(r.destroyArgs(), "--set", "CAPI_DIAGNOSTICS_ADDRESS=:8444")...)
	// The last kill may have come too late to stop anything.
	if len(r.containers()) > 0 {
		r.LCM(r.destroyArgs()...)
	}
	r.wantNothingLeft()
}

// TestMoveBackupAndRestore takes a workload cluster to an empty cluster by a move, and to another through a backup.
func TestMoveBackupAndRestore(t *testing.T) {
	r := newRig(t)
	on := func(cluster string, args ...string) []string { return append(args, "--context", "kind-"+cluster) }
	r.startKind("first")
	r.LCM("management-cluster", "apply", "-i", "docker", "--set", "CAPI_DIAGNOSTICS_ADDRESS=:8444")
	login := r.Write("login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: a}}\n---\n"+
		"{apiVersion: v1, kind: ServiceAccount, metadata: {name: agent}}")
	inputs := append(r.inputs(), "-n", "team", "--overlay", login)
	r.LCM(append([]string{"cluster", "apply", "demo", "--wait", "--timeout", "6m"}, inputs...)...)
	r.LCM("cluster", "upgrade", "demo", "-n", "team", "--set", "ENABLE_MHC=true")
	inputs = append(inputs, "--set", "ENABLE_MHC=true")
	machines, containers := r.machines(), r.containersOf("demo")
	wantManaged := func(manager string) {
		t.Helper()
		r.LCM(on(manager, "cluster", "wait", "demo", "-n", "team", "--for", "available", "--timeout", "4m")...)
		r.LCM(on(manager, "cluster", "wait", "demo", "-n", "team", "--timeout", "4m")...)
		r.LCM(append(on(manager, "cluster", "diff", "demo", "--exit-code"), inputs...)...)
		if got := r.machines("--context", "kind-"+manager); got != machines || !slices.Equal(r.containersOf("demo"), containers) {
			t.Fatalf("the machines were %s, and are %s in %v", machines, got, r.containersOf("demo"))
		}
		harness.Contains(t, r.Run("kubectl", on(manager, "get", "deployments", "-n", "capi-system", "-o", "yaml")...).Stdout, ":8444")
	}

	r.startKind("second")
	move := on("first", "management-cluster", "move", "-n", "team", "--to-kubeconfig-context", "kind-second")
	harness.Contains(t, r.LCM(append(move, "--dry-run")...).Stdout, "ServiceAccount", "demo-lcm", "demo-ca")
	r.LCM(move...)
	if left := r.Run("kubectl", on("first", "get", "cluster-api,secrets", "-n", "team", "-o", "name")...).Stdout; left != "" {
		t.Errorf("the source still has:\n%s", left)
	}
	r.Run("kind", "delete", "cluster", "--name", "first")
	wantManaged("second")

	r.LCM(on("second", "management-cluster", "backup", "hub.backup")...)
	if mode := harness.Must(os.Stat(r.Path("hub.backup")))(t).Mode(); mode != 0o600 {
		t.Errorf("the backup has the mode %v", mode)
	}
	r.startKind("third")
	r.Refused("still manages cluster demo", "management-cluster", "restore", "hub.backup")
	r.Run("kind", "delete", "cluster", "--name", "second")
	r.LCM("management-cluster", "restore", "hub.backup")
	wantManaged("third")
	// The revision from before the move and the backup is still a way back.
	r.LCM("cluster", "rollback", "demo", "-n", "team", "-y")
	inputs = inputs[:len(inputs)-2]
	wantManaged("third")
	r.LCM("cluster", "delete", "demo", "-n", "team", "-y", "--wait", "--timeout", "4m")
	if left := r.containersOf("demo"); len(left) > 0 {
		t.Errorf("the deletion left %v", left)
	}
}
