//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

var update = flag.Bool("update", false, "write the table of features by stack in docs/features.md")

// A stack is a plan with one kind of bootstrap config or pool. Without a provider, its plan is in test/corpus/plans.
type stack struct{ title, provider, plan, version string }

var (
	rke2      = stack{"RKE2", "", "rke2", "v1.33.4+rke2r1"}
	rke2Class = stack{"", "", "rke2-class", "v1.33.4+rke2r1"}
	k3s       = stack{"k3s", "", "k3s", "v1.33.4+k3s1"}
	talos     = stack{"Talos", "", "talos", "v1.33.4"}
	nodeadm   = stack{"EKS, nodeadm", "", "nodeadm", "v1.33.4"}
	eks       = stack{"EKS, EKSConfig", "aws", "eks", "v1.32.4"}
	stacks    = []stack{
		{"kubeadm", "aws", "default", "v1.33.4"}, rke2, rke2Class, k3s, talos, eks, nodeadm,
		{"EKS pool", "aws", "eks-managedmachinepool", "v1.33.4"}, {"ROSA", "aws", "rosa-machinepool", "v1.33.4"},
		{"AKS", "azure", "aks", "v1.33.4"}, {"", "azure", "aks-aso", "v1.33.4"}, {"GKE", "gcp", "gke", "v1.33.4"},
	}
)

// stackUser returns a user whose BOM has the corpus with its stacks, and the features.
func stackUser(t testing.TB) *harness.User {
	user, bom := harness.NewUser(t), corpusBOM(t, fromFolder, "infrastructure-vcd/v1.3.2")
	for _, dir := range harness.Must(filepath.Glob(corpus(t, "stacks", "*", "*")))(t) {
		bom += fmt.Sprintf("  - {name: %s, version: %s, source: %q}\n", filepath.Base(filepath.Dir(dir)), filepath.Base(dir), dir)
	}
	bom += "  - {name: overlay-features, version: v1.0.0, source: \"builtin://overlay-features\"}\n"
	return user.With("LCM_BOM=" + user.Write("stacks.yaml", bom))
}

func (s stack) file(t testing.TB) string {
	return harness.Must(filepath.Abs("../corpus/plans/" + s.plan + ".yaml"))(t)
}

// args returns the call that generates the stack's cluster with some values.
func (s stack) args(t testing.TB, values ...string) []string {
	args := []string{"cluster", "generate", "demo", "--kubernetes-version", s.version, "-w", "6", "--from", s.file(t)}
	if s.provider != "" {
		args = append(args[:len(args)-2], "-i", s.provider, "-p", s.plan, "-f", corpus(t, "values", "infrastructure-"+s.provider+".yaml"))
	}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	return args
}

// A feature is a row of the table. If it is applied, the manifest has trace; if it is refused, the error has the first variable's
// name, or else named.
type feature struct {
	title, trace, named string
	values              []string
}

const (
	password    = "s3cret-pa55word"
	certificate = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
)

var features = []feature{
	{"Proxy", "proxy.test:3128", "", []string{"NODE_HTTPS_PROXY=http://proxy.test:3128"}},
	{"Proxy with a password", password, "", []string{"NODE_HTTPS_PROXY=http://me:" + password + "@proxy.test:3128"}},
	{"Mirror", "mirror.test", "", []string{"REGISTRY_MIRROR=mirror.test"}},
	{"Mirror with a password", "mirror.test", "", []string{"REGISTRY_MIRROR=me:" + password + "@mirror.test"}},
	{"Registry CA", "MIIB", "", []string{"REGISTRY_CA=" + certificate}},
	{"Time servers", "time.test", "", []string{"NTP_SERVERS=time.test"}},
	{"Files", "/var/lib/added", "", []string{"NODE_FILES=[{path: /var/lib/added, content: text}]"}},
	{"Secret files", "/var/lib/added", "", []string{`NODE_FILES=[{path: /var/lib/added, content: "` + password + `\n", secret: true}]`}},
	{"Audit log", "audit", "", []string{"ENABLE_AUDIT_LOGGING=true"}},
	{"API server flags", "event-ttl", "", []string{"APISERVER_EXTRA_ARGS=event-ttl=7h"}},
	{"Health checks", "ealthCheck", "", []string{"ENABLE_MHC=true"}},
	{"Autoscaler", "node-group-max-size", "", []string{"AUTOSCALER_MIN_SIZE=3", "AUTOSCALER_MAX_SIZE=9"}},
	{"Zones", "zone-b", "", []string{"WORKER_ZONES=zone-a,zone-b"}},
	{"A pool's labels", "example.com/team", "labels", []string{"NODE_POOLS=[{name: gpu, labels: {example.com/team: ml}FROM}]"}},
	{"A pool's taints", "example.com/gpu", "taints", []string{"NODE_POOLS=[{name: gpu, taints: ['example.com/gpu:NoSchedule']FROM}]"}},
}

// try reports whether the stack takes a feature. It wants the server to accept the result, or lcm to refuse the feature by name.
func (f feature) try(user *harness.User, server *apiServer, s stack) bool {
	t, from := user.T, ""
	if s.provider == "azure" {
		from = ", from: pool1"
	}
	values := slices.Clone(f.values)
	values[0] = strings.Replace(values[0], "FROM", from, 1)
	result := user.Try("lcm", s.args(t, values...)...)
	if strings.Contains(result.Stderr, password) {
		t.Errorf("%s on %s shows a password", f.title, s.plan)
	}
	if result.Code != 0 {
		variable, _, _ := strings.Cut(values[0], "=")
		if f.named == "" {
			harness.Contains(t, result.Stderr, variable, "not applied", "[feature]")
		}
		harness.Contains(t, result.Stderr, f.named)
		return false
	}
	harness.Contains(t, result.Stdout, f.trace)
	for _, object := range server.accepts(t, result.Stdout) {
		if object.GetKind() != "Secret" && strings.Contains(asJSON(t, object), password) {
			t.Errorf("%s on %s puts a password into a %s", f.title, s.plan, object.GetKind())
		}
	}
	if s.provider == "" {
		for _, own := range regexp.MustCompile(`own[-.=: ]+[a-z]+|anonymous-auth|profiling`).FindAllString(read(t, s.file(t)), -1) {
			if own != "own that" {
				harness.Contains(t, result.Stdout, own)
			}
		}
	}
	return true
}

// TestFeaturesOnEveryStack also keeps the table in docs/features.md equal to what the adapters do. Pass -update to write it.
func TestFeaturesOnEveryStack(t *testing.T) {
	t.Parallel()
	const docs = "../../docs/features.md"
	server, user := startAPIServer(t), stackUser(t)
	server.installCRDs(user, "-i", "aws,azure,gcp", "--bootstrap", "kubeadm,rke2,k3s,talos", "--control-plane", "kubeadm,rke2,k3s,talos")
	table, rule := "| |", "| --- |"
	for _, s := range stacks {
		if s.title != "" {
			table, rule = table+" "+s.title+" |", rule+" --- |"
		}
	}
	table += "\n" + rule + "\n"
	for _, f := range features {
		table += "| " + f.title + " |"
		previous := false
		for _, s := range stacks {
			takes := f.try(user, server, s)
			if s.title != "" {
				table += map[bool]string{true: " yes |", false: " - |"}[takes]
			} else if takes != previous {
				t.Errorf("%s: %s differs from the plan before it", f.title, s.plan)
			}
			previous = takes
		}
		table += "\n"
	}
	want := regexp.MustCompile(`(?m)^\| \| kubeadm .*\n(\|.*\n)*`).ReplaceAllLiteralString(read(t, docs), table)
	if *update {
		harness.Check(t, os.WriteFile(docs, []byte(want), 0o644))
	}
	harness.Contains(t, want, table)
	if diff := cmp.Diff(want, read(t, docs)); diff != "" {
		t.Errorf("run this test with -update:\n%s", diff)
	}
}

func TestDefaultThatAStackCannotTake(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	bom := user.Write("bom.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {include: [stacks.yaml], values: {ENABLE_MHC: true}}}")
	result := user.LCM(append(talos.args(t), "--bom", bom, "--validate", "strict")...)
	harness.Contains(t, result.Stderr, "the BOM's ENABLE_MHC: not applied")
	if checks := harness.OfKind(harness.Objects(t, result.Stdout), "MachineHealthCheck"); len(checks) != 1 {
		t.Errorf("got %d health checks, want that of the workers", len(checks))
	}
	user.Refused("leave out ENABLE_MHC", append(talos.args(t, "ENABLE_MHC=true"), "--bom", bom, "--validate", "off")...)
}

func TestWhatNoStackCouldBoot(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	for _, s := range []stack{rke2, rke2Class, k3s, talos} {
		user.Refused(`did you mean "event-ttl"`, s.args(t, "APISERVER_EXTRA_ARGS=event-tll=3h")...)
		user.Refused("may not set the label", s.args(t, "NODE_POOLS=[{name: a, labels: {kubernetes.io/a: b}}]")...)
	}
	user.Refused("take the place of its privateRegistriesConfig",
		rke2.args(t, "NODE_FILES=[{path: /etc/rancher/rke2/registries.yaml, content: a}]")...)
}

func TestReleasesByStack(t *testing.T) {
	t.Parallel()
	user := stackUser(t)
	user = user.With("LCM_BOM=" + user.Write("bom.yaml", `{apiVersion: lcm/v1, kind: BOM, spec: {include: [stacks.yaml],
  kubernetesReleases: [{version: v1.33.1}, {version: v1.33.4+rke2r1},
  {version: v1.33.5+k3s1, appliesTo: [k3s]}, {version: v1.34.1+k3s1, appliesTo: [k3s]}]}}`))
	versionOf := func(s stack, version string) string {
		s.version = version
		return regexp.MustCompile(`(?m)^ {2,4}version: (\S+)`).FindStringSubmatch(user.LCM(s.args(t)...).Stdout)[1]
	}
	got := []string{
		versionOf(stacks[0], "v1.33"), versionOf(rke2, "v1.33"), versionOf(rke2Class, "v1.33"), versionOf(k3s, "v1.34"),
		versionOf(talos, "v1.32.9"), versionOf(stacks[len(stacks)-1], "v1.33"),
	}
	if diff := cmp.Diff([]string{"v1.33.1", "v1.33.4+rke2r1", "v1.33.4+rke2r1", "v1.34.1+k3s1", "v1.32.9", "v1.33.1"}, got); diff != "" {
		t.Error(diff)
	}
	user.Refused("no Kubernetes release v1.34; it has v1.33.1", stack{provider: "aws", plan: "default", version: "v1.34"}.args(t)...)
	// Real templates add to the variable, or read another one.
	for form, want := range map[string]string{
		"${KUBERNETES_VERSION}+rke2r9": "version: v1.33.4+rke2r1\n", "v${KUBERNETES_VERSION}": "version: v1.33.4+rke2r1\n",
		"v1.30.1+rke2r1": "no Kubernetes release v1.30.1+rke2r1",
	} {
		plan := user.Write("plan.yaml", strings.ReplaceAll(read(t, rke2.file(t)), "${KUBERNETES_VERSION}", form))
		result := user.Try("lcm", "cluster", "generate", "demo", "--from", plan, "--kubernetes-version", "v1.33")
		if harness.Contains(t, result.Stdout+result.Stderr, want); strings.Contains(result.Stdout, "rke2r9") {
			t.Errorf("%s stays", form)
		}
	}
	listed := user.LCM("bom", "images", "--kubernetes-version", "v1.33").Stdout
	servers := regexp.MustCompile(`kube-apiserver:\S+`).FindAllString(listed, -1)
	if !slices.Equal(servers, []string{"kube-apiserver:v1.33.1"}) {
		t.Errorf("got %v", servers)
	}
}

func TestGKEKeepsItsVersionAndSize(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t), builtinUser(t)
	server.installCRDs(user, "-i", "gcp")
	gke := stacks[len(stacks)-1]
	for count, locations := range map[string]int{"1": 1, "3": 0} {
		objects := server.accepts(t, user.LCM(append(gke.args(t), "-w", count)...).Stdout)
		pool := harness.OfKind(objects, "GCPManagedMachinePool")[0].Object
		zones, _ := harness.At(pool, "spec.nodeLocations").([]any)
		version := harness.At(harness.OfKind(objects, "GCPManagedControlPlane")[0].Object, "spec.version")
		if len(zones) != locations || harness.At(pool, "spec.scaling.enableAutoscaling") != false || version != gke.version {
			t.Errorf("with %s workers: %v, %v", count, version, pool)
		}
	}
	user.Refused("3 is no multiple of 2", append(gke.args(t, "WORKER_ZONES=a,b"), "-w", "3")...)
}

// TestGuideAdapters has a made-up provider take every feature through its own bundle.
func TestGuideAdapters(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t), follow(t, "adapters.md")
	harness.Contains(t, user.Read("demo.yaml"), "time.example", "event-ttl")
	user = user.With("LCM_BOM=" + user.Path("bom.yaml"))
	server.installCRDs(user, "-i", "gcp", "--bootstrap", "acme", "--control-plane", "acme")
	for _, f := range features {
		args := []string{"cluster", "generate", "demo", "--from", "acme.yaml", "--validate", "strict"}
		for _, value := range f.values {
			args = append(args, "--set", strings.Replace(value, "FROM", "", 1))
		}
		manifest := user.LCM(args...).Stdout
		server.accepts(t, manifest)
		harness.Contains(t, manifest, f.trace)
	}
}
