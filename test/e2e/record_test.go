//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The stories of what a cluster remembers.

// migrate starts from what the release with the first format leaves after a create, an upgrade of the
// workers' image and a scale: applied objects, a successor, fields that it updated, and a record without a manifest.
func (s *story) migrate() {
	s.install("--server-side", "--field-manager=lcm")
	generated := harness.Objects(s.t, s.LCM(s.with("generate", "--set", "WORKER_IMAGE=2s")...).Stdout)
	template := harness.OfKind(generated, "DevMachineTemplate")[1]
	template.SetName("demo-md-0-1a2b3c")
	s.kubectl("apply", "--server-side", "--field-manager=lcm", "-f", s.Write("successor.json", asJSON(s.t, template.Object)))
	s.kubectl("patch", "md/demo-md-0", "--field-manager=lcm", "--type=merge", "-p",
		`{"spec": {"replicas": 2, "template": {"spec": {"infrastructureRef": {"name": "demo-md-0-1a2b3c"}}}}}`)
	s.kubectl("create", "secret", "generic", "demo-lcm", "--from-literal",
		fmt.Sprintf(`record.v1.json={"values": {"CLUSTER_NAME": {"text": "demo"},
  "NAMESPACE": {"text": %q}, "INFRASTRUCTURE_PROVIDER": {"text": "infrastructure-docker"}, "CLUSTER_PLAN": {"text": "dev"},
  "KUBERNETES_VERSION": {"text": "v1.33.1"}, "WORKER_MACHINE_COUNT": {"text": "1"}, "WORKER_IMAGE": {"text": "2s"}}}`, s.namespace))
	s.patch("md/demo-md-0", `{"metadata": {"labels": {"mine": "x"}}}`)
	s.LCM(s.on("wait")...)
	before := s.machines()

	s.wantNoDiff(s.on("diff", "--reuse-values")...)
	s.LCM(s.on("upgrade", "--set", "ENABLE_MHC=true")...)
	s.wantMachines(before)
	secret := s.kubectl("get", "secret", "demo-lcm", "-o", "yaml")
	if !strings.Contains(secret, "record.v3.json.gz") || strings.Contains(secret, "record.v1.json") {
		s.t.Errorf("the record is not of version 3:\n%s", secret)
	}
	s.LCM(s.on("upgrade", "--unset", "WORKER_IMAGE", "--wait")...)
	s.wantOnEveryMachine(`"startupDuration":"1s"`, true)
	s.wantField("MachineDeployment", "spec.replicas", "2")
	s.wantField("MachineDeployment", "metadata.labels.mine", `"x"`)
}

// A killer is a proxy of the API server that kills its client after some writes.
type killer struct {
	mu     sync.Mutex
	victim *exec.Cmd
	writes int
}

func (s *story) startKiller() (k *killer, kubeconfig string) {
	k = &killer{}
	proxy := httputil.NewSingleHostReverseProxy(harness.Must(url.Parse(s.m.config.Host))(s.t))
	proxy.Transport = harness.Must(rest.TransportFor(s.m.config))(s.t)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(response *http.Response) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		if response.Request.Method == http.MethodGet || response.Request.URL.Query().Has("dryRun") || response.StatusCode >= 300 {
			return nil
		}
		if k.writes--; k.writes == 0 {
			return k.victim.Process.Kill()
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	s.t.Cleanup(server.Close)
	return k, s.Write("proxy.kubeconfig", fmt.Sprintf(
		"{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
			"clusters: [{name: a, cluster: {server: %q}}]}",
		server.URL))
}

// surviveKills repeats each command, and kills it after a seeded number of writes, until it ends by itself. The number
// grows, since a run that goes on first claims the record and the successors that are there.
func (s *story) surviveKills() {
	k, kubeconfig := s.startKiller()
	random := rand.New(rand.NewPCG(uint64(len(s.plan)), 13))
	repeat := func(args ...string) {
		for kills := 0; ; kills++ {
			cmd := s.Command("lcm", append(args, "--kubeconfig", kubeconfig)...)
			var stderr strings.Builder
			cmd.Stderr = &stderr
			k.mu.Lock()
			k.victim, k.writes = cmd, 1+random.IntN(3)+kills
			harness.Check(s.t, cmd.Start())
			k.mu.Unlock()
			_ = cmd.Wait() // the exit code tells
			switch code := cmd.ProcessState.ExitCode(); {
			case code == 0 && kills > 0:
				return
			case code != -1 || kills > 30:
				s.t.Fatalf("%v: exit %d after %d kills\n%s", args, code, kills, &stderr)
			}
		}
	}
	repeat(s.with("apply", "--overlay", s.Write("note.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: note}}"), "--wait")...)
	change := []string{"--overlay", s.Write("command.yaml", commandOverlay("echo once")),
		"--set", "WORKER_IMAGE=2s", "--set", "PLANE_IMAGE=2s", "--kubernetes-version", "v1.34.0"}
	repeat(s.with("apply", append(change, "-y", "--wait")...)...)
	for _, text := range []string{`"postKubeadmCommands":["echo once"]`, "v1.34.0", `"startupDuration":"2s"`} {
		s.wantOnEveryMachine(text, true)
	}
	// An edited copy of the overlay takes its place.
	repeat(s.on("upgrade", "--overlay", s.Write("edited/command.yaml", commandOverlay("echo edited")), "--wait")...)
	s.wantOnEveryMachine(`"postKubeadmCommands":["echo edited"]`, true)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
	left := s.kubectl("get", "configmaps", "-o", "name")
	if left != "" || len(s.names("ClusterClass")) > 1 ||
		s.plan == plainPlan && len(s.names("bootstrap/KubeadmConfigTemplate")) > 1 {
		s.t.Errorf("there are still %s %v %v", left, s.names("ClusterClass"), s.names("bootstrap/KubeadmConfigTemplate"))
	}
}

const largeOverlay = `#@ load("@ytt:data", "data")
#@ for i in range(3):
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: #@ "part-%d" % i
data:
  text: #@ data.read("part-%d.txt" % i)
#@ end
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData:
  word: #@ data.values.LOGIN_PASSWORD
`

func (s *story) keepRecord() {
	noise := make([]byte, 600_000)
	for i := range 3 {
		harness.Must(rand.NewChaCha8([32]byte{byte(i)}).Read(noise))(s.t)
		s.Write(fmt.Sprintf("site/part-%d.txt", i), base64.StdEncoding.EncodeToString(noise))
	}
	s.Write("site/parts.yaml", largeOverlay)
	s.Write("site/secrets.env", "STRAY=stray-secret")
	s.create("-w", "0", "--overlay", "site", "--set", "LOGIN_PASSWORD=first-password", "--set", "NTP_SERVERS=[a.test]")
	harness.Check(s.t, os.RemoveAll(s.Path("site")))
	s.wantNoDiff(s.on("diff", "--reuse-values")...)

	diff := s.LCM(s.on("diff", "--reuse-values", "--set", "LOGIN_PASSWORD=second-password")...).Stdout
	shown := diff + s.LCM(s.on("values")...).Stdout +
		s.LCM(s.on("diff", "--reuse-values", "--set", "LOGIN_PASSWORD=second-password", "-o", "json")...).Stdout
	harness.Contains(s.t, shown, "~ Secret/login", "# LOGIN_PASSWORD: (hidden)", `# Overlay: "site"`,
		"# Bundle: infrastructure-docker v1.14.0 sha256:")
	for _, secret := range []string{"-password", base64.StdEncoding.EncodeToString([]byte("first-password"))} {
		if strings.Contains(shown, secret) {
			s.t.Errorf("%s is shown:\n%s", secret, shown)
		}
	}
	harness.Contains(s.t, s.LCM(s.on("values", "--show-secrets")...).Stdout, "LOGIN_PASSWORD: first-password")

	// clusterctl takes every part along, and a shell reads the record from them.
	s.Write("moved/.keep", "")
	s.Run("clusterctl", "move", "-n", s.namespace, "--to-directory", s.Path("moved"))
	parts := strings.Fields(s.kubectl("get", "secrets", "-l", "lcm.cluster.x-k8s.io/record=demo", "-o", "name"))
	if moved := harness.Must(filepath.Glob(s.Path("moved/Secret_*_demo-lcm*")))(s.t); len(parts) < 2 || len(moved) != len(parts) {
		s.t.Errorf("of %v, clusterctl moves %v", parts, moved)
	}
	record := s.Run("sh", "-c", `get() { kubectl -n "$0" get secret "$1" -o "jsonpath={.data.$2}" | base64 -d; }
for part in demo-lcm $(get demo-lcm parts); do get "$part" 'record\.v3\.json\.gz'; done | gunzip`, s.namespace).Stdout
	if !strings.Contains(record, "part-2.txt") || strings.Contains(record, "secrets.env") {
		s.t.Error("the record does not hold just the files that were read")
	}

	// The parts go with the last revision that needs them.
	s.LCM(s.on("apply", "--reuse-values", "--remove-overlay", "site", "--unset", "LOGIN_PASSWORD", "-y", "--wait")...)
	harness.Contains(s.t, s.LCM(s.on("values", "--revision", "1")...).Stdout, `# Overlay: "site"`)
	for i := range 9 {
		small := s.Write("small.yaml", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: small}, data: {turn: '%d'}}", i))
		s.LCM(s.on("apply", "--reuse-values", "--overlay", small, "-y")...)
	}
	if left := s.kubectl("get", "secrets", "-l", "lcm.cluster.x-k8s.io/record=demo", "-o", "name"); left != "secret/demo-lcm\n" {
		s.t.Errorf("a small record has the parts %s", left)
	}
}
