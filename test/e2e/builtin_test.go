//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

const allFeatures = `
NODE_HTTP_PROXY: http://proxy.test:3128
NODE_HTTPS_PROXY: http://secure.test:3128
NODE_NO_PROXY: [.corp.test]
REGISTRY_MIRROR: https://mirror.test
REGISTRY_CA: "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n"
ENABLE_AUDIT_LOGGING: true
APISERVER_EXTRA_ARGS: {event-ttl: 7h}
NTP_SERVERS: [time.test]
ENABLE_MHC: true
AUTOSCALER_MIN_SIZE: 2
AUTOSCALER_MAX_SIZE: 9
WORKER_ZONES: [zone-a, zone-b]
`

func (s *apiServer) accepts(t testing.TB, manifest string) []*unstructured.Unstructured {
	t.Helper()
	objects := harness.Objects(t, manifest)
	for _, object := range objects {
		if err := s.dryRun(t.Context(), object); err != nil {
			t.Error(err)
		}
	}
	return objects
}

func asJSON(t testing.TB, value any) string { return string(harness.Must(json.Marshal(value))(t)) }

func exampleValues(t testing.TB, provider string) string {
	return harness.Must(filepath.Abs("../../providers/infrastructure-" + provider + "/example.yaml"))(t)
}

func TestBuiltinPlans(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t), builtinUser(t)
	harness.Contains(t, user.LCM("bom", "check").Stdout, "Passed with 0 errors")
	harness.Contains(t, user.LCM("provider", "get", "gcp").Stdout, "default, dev, gke")
	server.installCRDs(user, "-i", "docker,gcp,vcd")
	features := user.Write("features.yaml", allFeatures)
	for _, provider := range []string{"docker", "gcp", "vcd"} {
		harness.Contains(t, user.LCM("bundle", "check", "builtin://infrastructure-"+provider).Stdout, "Passed with 0 errors")
		for plan, healthChecks := range map[string]int{"dev": 0, "prod": 2} {
			args := []string{
				"cluster", "generate", "demo", "-i", provider, "-p", plan, "-f", exampleValues(t, provider), "--validate", "strict",
			}
			if got := len(harness.OfKind(server.accepts(t, user.LCM(args...).Stdout), "MachineHealthCheck")); got != healthChecks {
				t.Errorf("%s %s has %d health checks, want %d", provider, plan, got, healthChecks)
			}
			args = append(args, "-f", features)
			if provider != "gcp" {
				user.Refused("leave out NTP_SERVERS", args...)
				args = append(args, "--skip-rule", "feature")
			}
			checkFeatures(t, server.accepts(t, user.LCM(args...).Stdout), "")
		}
	}
}

func TestMachinesThatCannotTakeASetting(t *testing.T) {
	t.Parallel()
	user := builtinUser(t)
	generate := func(plan string, more ...string) []string {
		return append([]string{
			"cluster", "generate", "demo", "-i", "docker", "-p", plan, "--kubernetes-version", "v1.34.0", "--set", "NTP_SERVERS=time.test",
		}, more...)
	}
	user.LCM(generate("in-memory")...)
	for plan, kind := range map[string]string{"dev": "DevMachineTemplate", "development": "DevMachineTemplate", "development-mp": "Pool"} {
		user.Refused(kind+" would not boot with this", generate(plan)...)
		file := user.Write("demo.yaml", user.LCM(generate(plan, "--skip-rule", "feature")...).Stdout)
		harness.Contains(t, user.Try("lcm", "cluster", "validate", file).Stdout, kind+" would not boot with this")
	}
}

func TestBuiltinPlansWithZones(t *testing.T) {
	t.Parallel()
	const zones = "VCD_ZONES=[{name: a, ovdc: b, network: c}, {name: d, ovdc: e, network: f}]"
	user := builtinUser(t)
	user.Refused("VCD_ZONES needs the VCDCluster field",
		"cluster", "generate", "demo", "-i", "vcd", "-f", exampleValues(t, "vcd"), "--set", zones)
	// No release has that field, so the refusal is all that a corpus of releases can show.
	if !hasRelease(t, unreleasedVCD) {
		return
	}
	server := startAPIServer(t)
	user = user.With("LCM_BOM=" + user.Write("zones.yaml", fmt.Sprintf(`{apiVersion: lcm/v1, kind: BOM,
  spec: {include: [builtin], providers: [
  {name: infrastructure-vcd, version: v1.4.0-main, source: "builtin://infrastructure-vcd", base: {source: %q}}]}}`,
		corpus(t, "providers", unreleasedVCD))))
	server.installCRDs(user, "-i", "vcd")
	for _, plan := range []string{"dev", "prod"} {
		args := []string{"cluster", "generate", "demo", "-i", "vcd", "-p", plan, "-f", exampleValues(t, "vcd"), "--validate", "strict"}
		server.accepts(t, user.LCM(args...).Stdout)
		objects := server.accepts(t, user.LCM(append(args, "--set", zones)...).Stdout)
		for _, payload := range harness.OfKind(objects, "ConfigMap")[0].Object["data"].(map[string]any) {
			server.accepts(t, payload.(string))
		}
		harness.Contains(t, asJSON(t, harness.OfKind(objects, "VCDCluster")), `"ovdcNetworkName":"f"`)
	}
}

// TestFeaturesOnEveryTemplate turns all features on for each template that the server accepts without them.
func TestFeaturesOnEveryTemplate(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	features, kubeadm := user.Write("features.yaml", allFeatures), 0
	// One server holds each provider's newest CRDs, and one the older.
	for _, older := range [][]string{nil, supersededReleases(t)} {
		server, entries := startAPIServer(t), corpusBOM(t, fromFolder, older...)
		bom := user.Write("bom.yaml", entries+"  - {name: overlay-features, version: v1.0.0, source: \"builtin://overlay-features\"}\n")
		server.installCRDs(user, "--bom", bom, "-i", "aws,azure,docker,gcp,hetzner,openstack,vcd,vsphere",
			"--addon", "helm", "--ipam", "in-cluster", "--bootstrap", "rke2", "--control-plane", "rke2")
		for _, r := range rows(t) {
			if !r.accepted || strings.Contains(r.plan, "supervisor") || !strings.Contains(entries, r.provider+", version: "+r.version) ||
				older != nil && !slices.Contains(older, r.release()) {
				continue
			}
			t.Run(r.String(), func(t *testing.T) {
				args := r.args(t, "--bom", bom, "-f", features, "--skip-rule", "boot,topology")
				result := user.For(t).Try("lcm", args...)
				refusals := result.Stderr
				if result.Code != 0 {
					harness.Contains(t, refusals, "not applied", "[feature]")
					result = user.For(t).LCM(append(args, "--skip-rule", "feature")...)
				}
				objects := server.accepts(t, result.Stdout)
				if !strings.Contains(result.Stdout, "\nkind: KubeadmControlPlane") {
					return
				}
				kubeadm++
				checkFeatures(t, objects, refusals)
				checkKept(t, harness.Objects(t, read(t, corpus(t, "expected", r.String()+".yaml"))), objects)
			})
		}
	}
	t.Logf("%d kubeadm templates", kubeadm)
	want := kubeadmTemplates(t)
	if kubeadm == 0 || kubeadm < want {
		t.Errorf("too few templates ran; the corpus has %d", want)
	}
}

// supersededReleases returns, as NAME/VERSION, the releases with templates that are not their provider's newest.
func supersededReleases(t testing.TB) []string {
	newest := newestReleases(t)
	var older []string
	for _, r := range rows(t) {
		if r.version != newest[r.provider].version {
			older = append(older, r.release())
		}
	}
	return slices.Compact(older)
}

// kubeadmTemplates counts the templates that TestFeaturesOnEveryTemplate must check in depth, by clusterctl's output.
func kubeadmTemplates(t testing.TB) int {
	count := 0
	for _, r := range rows(t) {
		expected := read(t, corpus(t, "expected", r.String()+".yaml"))
		if r.accepted && !strings.Contains(r.plan, "supervisor") && strings.Contains(expected, "\nkind: KubeadmControlPlane") {
			count++
		}
	}
	return count
}

// checkKept wants every text of the plain kubeadm objects to be in them still.
func checkKept(t *testing.T, plain, featured []*unstructured.Unstructured) {
	named := byName(featured)
	for name, object := range byName(plain) {
		if !strings.Contains(name, " Kubeadm") {
			continue
		}
		after := asJSON(t, named[name])
		var visit func(value any)
		visit = func(value any) {
			switch value := value.(type) {
			case string:
				harness.Contains(t, after, asJSON(t, value))
			case []any:
				for _, item := range value {
					visit(item)
				}
			case map[string]any:
				for _, item := range value {
					visit(item)
				}
			}
		}
		visit(object)
	}
}

func checkFeatures(t *testing.T, objects []*unstructured.Unstructured, refusals string) {
	t.Helper()
	autoscaled := []string{`node-group-min-size":"2"`, `node-group-max-size":"9"`}
	onNodes := []string{
		"HTTP_PROXY=http://proxy.test:3128", "HTTPS_PROXY=http://secure.test:3128", "NO_PROXY=.corp.test,",
		"mirror.test", "BEGIN CERTIFICATE", "restart containerd", `"time.test"`,
	}
	for _, cluster := range harness.OfKind(objects, "Cluster") {
		if pods, ok := harness.At(cluster.Object, "spec.clusterNetwork.pods.cidrBlocks.0").(string); ok {
			onNodes = append(onNodes, ","+pods+",")
		}
	}
	for _, object := range objects {
		text := asJSON(t, object.Object)
		switch kind := object.GetKind(); {
		case strings.HasPrefix(kind, "KubeadmControlPlane"):
			harness.Contains(t, text, append(onNodes, "audit-policy-file", "audit.k8s.io/v1", `"audit-logs"`, "event-ttl", `"7h"`)...)
		case strings.HasPrefix(kind, "KubeadmConfig") && !strings.Contains(refusals, kind+"/"+object.GetName()+":"):
			harness.Contains(t, text, onNodes...)
		case kind == "MachineDeployment":
			harness.Contains(t, text, append(autoscaled, `"failureDomain":"`+object.GetName()[len(object.GetName())-len("zone-a"):])...)
		case kind == "MachinePool":
			harness.Contains(t, text, append(autoscaled, `"failureDomains":["zone-a","zone-b"]`)...)
		case kind == "Cluster" && harness.At(object.Object, "spec.topology") != nil:
			harness.Contains(t, text, append(autoscaled, "zone-b", `ealthCheck":{`)...)
		case kind == "Cluster" && len(harness.OfKind(objects, "MachineHealthCheck")) == 0:
			t.Error("there is no health check")
		}
	}
}
