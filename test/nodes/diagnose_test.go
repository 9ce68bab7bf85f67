//go:build nodes

package nodes

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// wantCause waits until the first finding on stuck has a cause and some text, and wants the exit code 3.
func (r *rig) wantCause(cause, text string, more ...string) {
	r.T.Helper()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(2 * time.Second) {
		result := r.Try("lcm", append([]string{"cluster", "diagnose", "stuck", "-o", "json"}, more...)...)
		var diagnosis lcm.Diagnosis
		harness.Check(r.T, json.Unmarshal([]byte(result.Stdout), &diagnosis))
		found := diagnosis.Findings
		if len(found) > 0 && found[0].ID == cause && strings.Contains(found[0].Evidence, text) && result.Code == 3 {
			r.T.Log(result.Stdout)
			return
		}
		if time.Now().After(deadline) {
			r.T.Fatalf("want %s with %q first, got %+v", cause, text, result)
		}
	}
}

// withWorkerCommand gives stuck one worker that runs a command before kubeadm.
func (r *rig) withWorkerCommand(command string) {
	r.T.Helper()
	r.LCM("cluster", "upgrade", "stuck", "-y", "--overlay", r.Write("command.yaml", `#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.subset({"kind": "KubeadmConfigTemplate"})
---
spec:
  template:
    spec:
      #@overlay/match missing_ok=True
      preKubeadmCommands: ["`+command+`"]
`))
	r.LCM("cluster", "scale", "stuck", "-w", "1")
}

// TestDiagnose brings about, on one cluster, each cause that takes real nodes or pods.
func TestDiagnose(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	r.LCM("management-cluster", "apply", "-i", "docker")
	r.LCM("cluster", "apply", "stuck", "-i", "docker", "-f", r.Values, "--control-plane-machine-count", "1", "-w", "1")

	r.wantCause("no-cni", "NetworkPluginNotReady")
	r.Refused("Cause (no-cni)", "cluster", "wait", "stuck", "--timeout", "1s")
	r.LCM("cluster", "upgrade", "stuck", "--set-file", "CLUSTER_RESOURCES="+r.CNI, "--wait", "--timeout", "5m")
	r.LCM("cluster", "diagnose", "stuck", "--output-file", "stuck.tar.gz")
	r.wantLogsWithoutSecrets("stuck.tar.gz")

	inside := "--kubeconfig=" + r.kubeconfig("stuck")
	worker := r.Run("kubectl", inside, "get", "nodes", "-l", "!node-role.kubernetes.io/control-plane", "-o", "jsonpath={..metadata.name}")
	images := r.onNode(worker.Stdout, "ctr", "--namespace", "k8s.io", "images", "list", "--quiet")
	pause := regexp.MustCompile(`\S+/pause:\S+`).FindString(images)
	r.Run("kubectl", inside, "run", "guarded", "--image", pause, "--overrides", `{"spec": {"nodeName": "`+worker.Stdout+`"}}`)
	r.Run("kubectl", inside, "create", "poddisruptionbudget", "strict", "--selector", "run=guarded", "--min-available", "1")
	r.Run("kubectl", inside, "wait", "pod/guarded", "--for", "jsonpath={.status.phase}=Running", "--timeout", "2m")
	r.LCM("cluster", "scale", "stuck", "-w", "0", "-y")
	r.wantCause("drain-blocked", "disruption budget strict", "--stuck-after", "1m")
	r.Run("kubectl", inside, "delete", "poddisruptionbudget", "strict")
	r.LCM("cluster", "wait", "stuck", "--timeout", "3m")

	r.withWorkerCommand("no-such-program")
	r.wantCause("bootstrap-failed", "no-such-program")
	r.LCM("cluster", "scale", "stuck", "-w", "0", "-y", "--wait", "--timeout", "3m")

	r.withWorkerCommand("ln -sf /bin/true $(command -v kubeadm)")
	r.wantCause("node-not-joined", "no node has joined", "--stuck-after", "20s")

	// The machine's trouble may follow from this, so the controller comes first.
	const namespace, controller = "--namespace=capd-system", "deployment/capd-controller-manager"
	r.Run("kubectl", namespace, "scale", controller, "--replicas", "0")
	r.wantCause("controller-not-running", "infrastructure-docker does not run: it is scaled to 0", "--stuck-after", "20s")
	r.Run("kubectl", namespace, "patch", controller, "-p", `{"spec": {"replicas": 1,
  "template": {"spec": {"containers": [{"name": "manager", "image": "lcm.test/missing:1", "imagePullPolicy": "Never"}]}}}}`)
	r.wantCause("controller-not-running", "of the container image lcm.test/missing:1")
}

// wantLogsWithoutSecrets wants an archive to have what each controller has logged of stuck, and no bootstrap token or key.
func (r *rig) wantLogsWithoutSecrets(archive string) {
	r.T.Helper()
	for _, namespace := range []string{"capi-system", "capd-system", "capi-kubeadm-bootstrap-system", "capi-kubeadm-control-plane-system"} {
		harness.Contains(r.T, r.Run("tar", "-xOzf", archive, "--wildcards", "stuck/logs/"+namespace+"/*").Stdout, `"default/stuck`)
	}
	tokens := strings.Fields(r.Run("kubectl", "get", "kubeadmconfigs", "-o", "jsonpath={.items[*].spec..bootstrapToken.token}").Stdout)
	if len(tokens) == 0 {
		r.T.Fatal("no config has a bootstrap token")
	}
	content := r.Run("tar", "-xOzf", archive).Stdout
	for _, secret := range append(tokens, "PRIVATE KEY") {
		if strings.Contains(content, secret) {
			r.T.Errorf("the archive holds %q", secret)
		}
	}
}
