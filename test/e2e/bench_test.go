//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// A bench is a user with the corpus in a registry and a warm cache, and clusterctl with the same in folders.
type bench struct {
	*harness.User
	registry *harness.Registry
	// binary is the real program; the test's own has more packages to start.
	binary, bom string
	pushed      []string
	// builtin is a BOM in which some built-in bundles sit on the pushed releases.
	builtin string
}

func newBench(b *testing.B) *bench {
	s := &bench{User: clusterctlUser(b).With(credentials...), registry: harness.StartRegistry(b), binary: os.Getenv("LCM_BINARY")}
	if needTools(b, "oras", "ytt"); s.binary == "" {
		lacking(b, "LCM_BINARY is not set; run `make bench`")
	}
	s.bom = corpusBOM(b, func(r release) string {
		s.pushed = append(s.pushed, strings.TrimSpace(s.LCM("bundle", "push", r.dir, "oci://"+s.registry.Host+"/"+r.name).Stdout))
		return s.pushed[len(s.pushed)-1]
	})
	s.User = s.With("LCM_BOM=" + s.Write("bom.yaml", s.bom))
	s.LCM("provider", "pull")
	entries := []string{`{name: overlay-features, version: v1.0.0, source: "builtin://overlay-features"}`}
	for _, name := range []string{"infrastructure-aws", "infrastructure-docker", "infrastructure-vsphere"} {
		base := s.pushed[slices.IndexFunc(s.pushed, func(reference string) bool { return strings.Contains(reference, "/"+name+":") })]
		entries = append(entries, fmt.Sprintf(`{name: %s, version: %s, source: "builtin://%[1]s", base: {source: %[3]q}}`,
			name, newestReleases(b)[name].version, base))
	}
	s.builtin = s.Write("builtin.yaml",
		"{apiVersion: lcm/v1, kind: BOM, spec: {include: [bom.yaml], providers: ["+strings.Join(entries, ", ")+"]}}")
	return s
}

func (s *bench) lcm(args ...string) func() { return func() { s.Run(s.binary, args...) } }

// race runs both in turns, after a round that warms caches, and reports their medians and the ratio.
func race(b *testing.B, name string, rounds int, ours, peer func()) {
	b.Run(name, func(b *testing.B) {
		var times [2][]time.Duration
		for range rounds + 1 {
			for side, run := range []func(){ours, peer} {
				start := time.Now()
				run()
				times[side] = append(times[side], time.Since(start))
			}
		}
		median := func(all []time.Duration) float64 {
			return slices.Sorted(slices.Values(all[1:]))[rounds/2].Seconds() * 1000
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(times[0]), "lcm-ms")
		b.ReportMetric(median(times[1]), "peer-ms")
		b.ReportMetric(median(times[0])/median(times[1]), "ratio")
	})
}

// peak reports the time of one run, and the most memory that lcm and its workers held together.
func (s *bench) peak(b *testing.B, name string, args ...string) {
	b.Run(name, func(b *testing.B) {
		start := time.Now()
		most := peakMemory(s.For(b), s.binary, args...)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(time.Since(start).Seconds()*1000, "lcm-ms")
		b.ReportMetric(float64(most)/1e6, "peak-MB")
	})
}

// generate returns the same call for lcm and for clusterctl.
func (s *bench) generate(provider string) (ours []string, clusterctl func(name string)) {
	values := corpus(s.T, "values", "infrastructure-"+provider+".yaml")
	shared := []string{"-i", provider, "-n", "default", "--kubernetes-version", "v1.33.1",
		"--control-plane-machine-count", "3", "--worker-machine-count", "2"}
	config := s.Write(provider+".yaml", s.Read("home/.config/cluster-api/clusterctl.yaml")+read(s.T, values))
	var version string
	for _, r := range releases(s.T) {
		if r.name == "infrastructure-"+provider {
			version = r.version
		}
	}
	shared[1] += ":" + version
	// gcp's template would not boot at this version. The rule's checks run all the same.
	return append([]string{"cluster", "generate", "-f", values, "--skip-rule", "boot"}, shared...), func(name string) {
		s.Run("clusterctl", append([]string{"generate", "cluster", name, "--config", config}, shared...)...)
	}
}

// BenchmarkPeers measures whole processes. Run it with `make bench`.
func BenchmarkPeers(b *testing.B) {
	s := newBench(b)
	for _, provider := range []string{"gcp", "aws", "vsphere"} {
		args, clusterctl := s.generate(provider)
		race(b, "generate/"+provider, 41, s.lcm(append(args, "demo")...), func() { clusterctl("demo") })
		race(b, "unvalidated/"+provider, 41, s.lcm(append(args, "demo", "--validate", "off")...), func() { clusterctl("demo") })
	}
	// The built-in bundles add a schema and policies to the same templates.
	for _, provider := range []string{"aws", "vsphere"} {
		args, clusterctl := s.generate(provider)
		race(b, "builtin/"+provider, 41, s.lcm(append(args, "demo", "--bom", s.builtin)...), func() { clusterctl("demo") })
	}
	s.signed(b)
	args, _ := s.generate("gcp")
	large := s.bom
	for i := range 1000 {
		large += fmt.Sprintf(
			"  - {name: infrastructure-more%d, version: v1.0.0, source: \"oci://%s/more%[1]d:v1.0.0\", digest: \"sha256:%064[1]x\"}\n",
			i, s.registry.Host)
	}
	race(b, "large-bom", 41, s.lcm(append(args, "demo", "--bom", s.Write("large.yaml", large))...), s.lcm(append(args, "demo")...))
	s.components(b)
	s.fleets(b)
	s.plans(b)
	s.growth(b)
	s.tanzu(b)
	s.pull(b)
}

// signed generates from a pinned BOM in the registry, which like each of its bundles is signed without a key.
func (s *bench) signed(b *testing.B) {
	authority := newSigstore(b)
	for _, pushed := range s.pushed {
		authority.sign(pushed, signing{})
	}
	s.Write("config/config.yaml", "trustedRoot: "+s.Write("root.json", authority.root(nil)))
	file := s.Write("signed.yaml", strings.ReplaceAll(s.bom, ", source:", ", verify: "+vendorVerify+", source:"))
	bom := strings.TrimSpace(s.LCM("bom", "push", "oci://"+s.registry.Host+"/bom:v1", "--bom", file, "--force").Stdout)
	authority.sign(bom, signing{})
	s.Write("config/config.yaml", "trustedRoot: "+s.Path("root.json")+"\nbom: "+bom+"\nverify: "+vendorVerify)
	defer s.Write("config/config.yaml", "")
	for _, provider := range []string{"gcp", "aws"} {
		args, clusterctl := s.generate(provider)
		race(b, "signed/"+provider, 41, s.lcm(append(args, "demo", "--bom", bom)...), func() { clusterctl("demo") })
	}
}

func (s *bench) components(b *testing.B) {
	race(b, "management-cluster", 11, s.lcm("management-cluster", "generate", "-i", "gcp,aws,vsphere,hetzner"), func() {
		for _, flag := range []string{
			"--core=cluster-api", "--bootstrap=kubeadm", "--control-plane=kubeadm", "-i=gcp", "-i=aws", "-i=vsphere", "-i=hetzner",
		} {
			s.Run("clusterctl", "generate", "provider", flag)
		}
	})
}

func (s *bench) fleets(b *testing.B) {
	args, clusterctl := s.generate("vsphere")
	fleet := func(size int) []string {
		var file strings.Builder
		for i := range size {
			fmt.Fprintf(&file, "---\nCLUSTER_NAME: c%d\nNAMESPACE: team%d\nVSPHERE_PASSWORD: password-%[2]d\n", i, i%10)
			fmt.Fprintf(&file, "CONTROL_PLANE_ENDPOINT_IP: 198.18.%d.%d\n", i/250, i%250+1)
		}
		return append(slices.Clone(args), "--fleet", s.Write(fmt.Sprint("fleet", size), file.String()), "--output-dir", b.TempDir())
	}
	race(b, "fleet", 1, func() { s.Run(s.binary, fleet(1000)...) }, func() {
		for i := range 1000 {
			clusterctl(fmt.Sprint("c", i))
		}
	})
	s.peak(b, "memory/1", append(args, "demo")...)
	s.peak(b, "memory/1000", fleet(1000)...)
	large := fleet(10_000)
	s.peak(b, "memory/10000", large...)

	folder := func(size int, version string) string {
		args := fleet(size)
		args[slices.Index(args, "--kubernetes-version")+1] = version
		s.Run(s.binary, args...)
		return args[len(args)-1]
	}
	s.peak(b, "memory/validate", "cluster", "validate", large[len(large)-1])
	s.peak(b, "memory/against", "cluster", "validate", folder(1000, "v1.34.0"), "--against", folder(1000, "v1.33.1"))
}

// growth compares jobs with smaller ones of their kind.
func (s *bench) growth(b *testing.B) {
	releases := func(count int) func() {
		bom := fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], kubernetesReleases: [%s]}}",
			s.builtin, lines(count, "{version: v1.33.%d},"))
		return s.lcm("bom", "images", "--bom", s.Write(fmt.Sprint("releases", count, ".yaml"), bom))
	}
	race(b, "releases", 3, releases(100), releases(10))
	resources := func(count int) func() {
		object := "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: c%d, namespace: a}\ndata:\n" +
			lines(22, "  key%d: a value of some length\n")
		file := s.Write(fmt.Sprint("resources", count, ".yaml"), lines(count, object))
		return s.lcm("cluster", "generate", "demo", "-i", "docker", "--bom", s.builtin, "--set-file", "CLUSTER_RESOURCES="+file)
	}
	race(b, "resources", 5, resources(6600), resources(660))
}

func (s *bench) tanzu(b *testing.B) {
	checkout := os.Getenv("LCM_TANZU_FRAMEWORK")
	if checkout == "" {
		b.Log("skipping Tanzu's plan; set LCM_TANZU_FRAMEWORK to a checkout of tanzu-framework v0.28.1")
		return
	}
	tanzuFolder(s.User, checkout)
	ytt, config := tanzuCall(s.User, "vsphere", "dev", "cluster-template-definition-dev.yaml")
	args := []string{"cluster", "generate", "demo", "-f", config, "--bom", "tkg/bom/tkg-bom.yaml"}
	race(b, "tanzu", 41, s.lcm(args...), func() { s.Run("ytt", ytt...) })
	s.peak(b, "memory/tanzu", args...)
}

func (s *bench) pull(b *testing.B) {
	s.registry.Inject(func(w http.ResponseWriter, r *http.Request, registry http.Handler) {
		time.Sleep(50 * time.Millisecond)
		registry.ServeHTTP(w, r)
	})
	pushed := s.pushed[len(s.pushed)-13:]
	args := []string{"provider", "pull"}
	for _, reference := range pushed {
		name, _, _ := strings.Cut(reference[strings.LastIndex(reference, "/")+1:], ":")
		args = append(args, name)
	}
	race(b, "pull", 3, func() { s.Cold().Run(s.binary, args...) }, func() {
		for _, reference := range pushed {
			s.Run("oras", "pull", "--plain-http", "-o", b.TempDir(), strings.TrimPrefix(reference, "oci://"))
		}
	})
}
