//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// startControllers runs Cluster API's real controllers and webhooks, since no pod can.
func (m *management) startControllers(t testing.TB, flags ...string) {
	needTools(t, "controllers")
	log := harness.Must(os.Create(m.user.Path("controllers.log")))(t)
	cmd := m.user.Command("controllers", append(flags, "-webhook-address", m.webhooks, "-cert-dir", m.user.Path("tls"))...)
	cmd.Stderr = log
	background(t, cmd)
	eventually(t, func() error {
		conn, err := net.Dial("tcp", m.webhooks)
		if err != nil {
			return fmt.Errorf("%w\n%s", err, read(t, log.Name()))
		}
		return conn.Close()
	})
}

// startInMemory returns a management cluster whose docker clusters become Available and roll.
func startInMemory(t *testing.T) *management {
	interfaces := harness.Must(net.Interfaces())(t)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		lacking(t, "the in-memory provider listens on every address, so it needs a network of its own; run `make e2e`")
	}
	m := startManagement(t, clusterctlUser(t))
	inMemory := harness.Must(filepath.Abs("testdata/overlay-in-memory"))(t)
	quirkyBundle := harness.Must(filepath.Abs("testdata/infrastructure-quirky"))(t)
	m.user = m.user.With("LCM_BOM=" + m.user.Write("in-memory.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM,
  spec: {include: [%q], providers: [
  {name: infrastructure-docker, version: v1.14.0, source: "builtin://infrastructure-docker", base: {source: %q}},
  {name: infrastructure-quirky, version: v1.0.0, source: %q},
  {name: overlay-features, version: v1.0.0, source: "builtin://overlay-features"},
  {name: overlay-in-memory, version: v1.0.0, source: %q}]}}`,
		m.bom("corpus.yaml"), corpus(t, "providers", "infrastructure-docker", "v1.14.0"), quirkyBundle, inMemory)))
	m.playDeployments(t)
	m.user.With(credentials...).With("CLUSTER_TOPOLOGY=true").LCM("management-cluster", "apply", "-i", "docker,aws,openstack,quirky")
	m.Client = harness.Must(client.New(m.config, client.Options{}))(t)
	m.startControllers(t, "-in-memory")
	m.playQuirky(t)
	return m
}

// A story is one test on a shared management cluster, in a namespace and a folder of its own.
type story struct {
	*harness.User
	m         *management
	t         *testing.T
	namespace string
	// plan selects the plain or the ClusterClass plan.
	plan string
}

// The two plans.
const (
	plainPlan = "dev"
	classPlan = "in-memory"
)

// tell runs stories side by side. They mostly wait, so the limit on parallel tests is not for them.
func (m *management) tell(t *testing.T, stories map[string]func(*story)) {
	var all sync.WaitGroup
	// With more at once, two cores would starve some clusters beyond their timeouts.
	slots := make(chan struct{}, 10)
	for name, run := range stories {
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) {
				s := &story{User: &harness.User{T: t, Dir: t.TempDir(), Env: m.user.Env}, m: m, t: t, namespace: name, plan: plainPlan}
				if strings.HasPrefix(name, "class-") {
					s.plan = classPlan
				}
				run(s)
			})
		})
	}
	all.Wait()
}

// on returns the arguments of a command on the cluster demo.
func (s *story) on(command string, more ...string) []string {
	args := []string{"cluster", command, "demo", "-n", s.namespace}
	if slices.Contains(more, "--wait") || command == "wait" {
		args = append(args, "--timeout", "15m")
	}
	return append(args, more...)
}

// with is on with the inputs of a small cluster.
func (s *story) with(command string, more ...string) []string {
	return s.on(command, append([]string{"-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.33.1"}, more...)...)
}

func (s *story) create(more ...string) {
	s.t.Helper()
	s.LCM(s.with("apply", append(more, "--wait")...)...)
	s.LCM(s.on("wait", "--for", "available")...)
}

func (s *story) kubectl(args ...string) string {
	s.t.Helper()
	return s.Run("kubectl", append([]string{"-n", s.namespace}, args...)...).Stdout
}

func (s *story) patch(object, patch string) { s.kubectl("patch", object, "--type=merge", "-p", patch) }

// list returns the objects of a kind, given as GROUP/KIND with the first word of the group.
func (s *story) list(kind string) []unstructured.Unstructured {
	s.t.Helper()
	apiVersion := "cluster.x-k8s.io/v1beta2"
	if group, name, hasGroup := strings.Cut(kind, "/"); hasGroup {
		apiVersion, kind = group+"."+apiVersion, name
	}
	list := &unstructured.UnstructuredList{Object: object(apiVersion, kind+"List").Object}
	harness.Check(s.t, s.m.List(s.t.Context(), list, client.InNamespace(s.namespace)))
	return list.Items
}

func (s *story) names(kind string) (names []string) {
	for _, item := range s.list(kind) {
		names = append(names, item.GetName())
	}
	return names
}

// machines returns the names of demo's machines.
func (s *story) machines() []string {
	return slices.DeleteFunc(s.names("Machine"), func(name string) bool { return !strings.HasPrefix(name, "demo-") })
}

// awaitNewMachine waits until each cluster has a machine that is not among the old ones. After another program has changed
// only a class, its clusters look up to date until Cluster API takes that up.
func (s *story) awaitNewMachine(old []string, clusters ...string) {
	s.t.Helper()
	for _, cluster := range clusters {
		isNew := func(name string) bool { return strings.HasPrefix(name, cluster+"-") && !slices.Contains(old, name) }
		eventually(s.t, func() error {
			if !slices.ContainsFunc(s.names("Machine"), isNew) {
				return fmt.Errorf("cluster %s has no new machine", cluster)
			}
			return nil
		})
	}
}

// field returns a field of the first object of a kind, as JSON.
func (s *story) field(kind, path string) string {
	return asJSON(s.t, harness.At(s.list(kind)[0].Object, path))
}

func (s *story) wantField(kind, path, want string) {
	s.t.Helper()
	if got := s.field(kind, path); got != want {
		s.t.Errorf("%s has %s: %s, not %s", kind, path, got, want)
	}
}

func (s *story) wantMachines(want []string) {
	s.t.Helper()
	s.LCM(s.on("wait")...)
	if got := s.machines(); !slices.Equal(got, want) {
		s.t.Errorf("the machines were %v, and are %v", want, got)
	}
}

// wantQuestion wants a command to show its plan and to stop, since nobody confirms it.
func (s *story) wantQuestion(args ...string) {
	s.t.Helper()
	result := s.Try("lcm", args...)
	if result.Code != 1 || !strings.Contains(result.Stdout, "Plan: ") || !strings.Contains(result.Stderr, "--yes") {
		s.t.Fatalf("%v: %+v", args, result)
	}
}

// wantNoDiff wants the inputs to give the cluster as it is.
func (s *story) wantNoDiff(args ...string) {
	s.t.Helper()
	if result := s.Try("lcm", append(args, "--exit-code")...); result.Code != 0 || result.Stdout != "" {
		s.t.Errorf("%v: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
}

// wantOnEveryMachine looks at once, and wants demo's machines to be ready, and to be made with a text or all without it.
func (s *story) wantOnEveryMachine(text string, want bool) {
	s.t.Helper()
	made := map[string]string{}
	for _, kind := range []string{"Machine", "bootstrap/KubeadmConfig", "infrastructure/DevMachine"} {
		for _, item := range s.list(kind) {
			made[item.GetName()] += asJSON(s.t, item.Object["spec"])
		}
	}
	for _, machine := range s.list("Machine") {
		name := machine.GetName()
		if !strings.HasPrefix(name, "demo-") {
			continue
		}
		if strings.Contains(made[name], text) != want || harness.At(machine.Object, "status.phase") != "Running" {
			s.t.Errorf("%s is %v; want %q in it to be %v: %s", name, harness.At(machine.Object, "status.phase"), text, want, made[name])
		}
	}
}

// commandOverlay adds a command to every machine of either plan.
func commandOverlay(command string) string {
	text := "#@ load(\"@ytt:overlay\", \"overlay\")\n"
	for kind, path := range map[string]string{
		"KubeadmControlPlane":         "spec kubeadmConfigSpec",
		"KubeadmControlPlaneTemplate": "spec template spec kubeadmConfigSpec",
		"KubeadmConfigTemplate":       "spec template spec",
	} {
		text += fmt.Sprintf("#@overlay/match by=overlay.subset({\"kind\": %q}), expects=\"0+\"\n---\n", kind)
		indent := ""
		for step := range strings.FieldsSeq(path) {
			text, indent = text+indent+step+":\n", indent+"  "
		}
		text += fmt.Sprintf("%[1]s#@overlay/match missing_ok=True\n%[1]spostKubeadmCommands:\n%[1]s- %q\n", indent, command)
	}
	return text
}

// overlayOf returns an overlay on the one object of a kind, whose fields need not exist.
func overlayOf(kind, content string) string {
	return fmt.Sprintf("#@ load(\"@ytt:overlay\", \"overlay\")\n#@overlay/match by=overlay.subset({\"kind\": %q})\n"+
		"#@overlay/match-child-defaults missing_ok=True\n---\n%s\n", kind, content)
}
