//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestVerdicts compares lcm's verdict on every template with the one recorded from a real API server.
func TestVerdicts(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	for _, r := range rows(t) {
		if !r.exact {
			continue
		}
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			user := user.For(t)
			args := r.args(t, "--bom", r.bom(user, fromFolder))
			switch {
			case r.plan == "topology-supervisor":
				// With the corpus's values it selects a class whose variables it does not set.
				user.Refused("does not fit ClusterClass", args...)
			case r.provider == "infrastructure-gcp" && r.plan == "default":
				// The server takes it, and the kubelet of 1.33 does not.
				user.Refused(`no feature gate "DisableCloudProviders"`, args...)
				user.LCM(append(args, "--skip-rule", "boot")...)
			case r.provider == "infrastructure-vsphere" && r.plan == "topology":
				// Its class gives the workers an empty list of files, which the server refuses only from the topology controller.
				user.Refused("should have at least 1 items", args...)
				user.LCM(append(args, "--skip-rule", "topology")...)
			case r.provider == "infrastructure-azure" && (r.plan == "aks-clusterclass" || r.plan == "clusterclass-rke2"):
				// Their classes' templates lack required fields. The recorded server ran no webhook that might fill them in.
				harness.Contains(t, user.LCM(args...).Stderr, "unless the provider's webhook fills it in")
				user.Refused("validation failed", append(args, "--validate", "strict")...)
			case r.accepted:
				user.LCM(args...)
			default:
				user.Refused("validation failed", args...)
			}
		})
	}
}

// mutate makes one seeded change somewhere in an object, and describes it. It may also set one of some more values.
func mutate(random *rand.Rand, object *unstructured.Unstructured, more ...any) string {
	type field struct {
		parent    map[string]any
		key, path string
	}
	var fields []field
	var collect func(value any, path string)
	collect = func(value any, path string) {
		if items, ok := value.([]any); ok {
			for i, item := range items {
				collect(item, fmt.Sprintf("%s[%d]", path, i))
			}
		}
		parent, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(parent)) {
			// An unknown kind is a warning by design, and whether a namespace exists is the cluster's state.
			if at := path + "." + key; at != ".kind" && at != ".apiVersion" && at != ".metadata" && at != ".metadata.namespace" {
				fields = append(fields, field{parent, key, at})
			}
			collect(parent[key], path+"."+key)
		}
	}
	collect(object.Object, "")
	f := fields[random.IntN(len(fields))]
	replacements := []any{
		"", "Not Valid!", strings.Repeat("x", 300), int64(-1), int64(2), int64(1) << 40, 1.5, true, nil,
		[]any{}, []any{"a"}, map[string]any{}, map[string]any{"a": int64(1)},
	}
	replacements = append(replacements, more...)
	items, _ := f.parent[f.key].([]any)
	switch choice := random.IntN(10); {
	case len(items) > 0 && choice < 5:
		f.parent[f.key] = append(items, runtime.DeepCopyJSONValue(items[0]))
		return "repeat an item of " + f.path
	case choice == 0:
		object.SetAPIVersion(strings.TrimPrefix(object.GroupVersionKind().Group+"/v1alpha4", "/"))
		return "use version v1alpha4"
	case choice == 1:
		f.parent[f.key+"x"] = f.parent[f.key]
		delete(f.parent, f.key)
		return "misspell " + f.path
	case choice < 4:
		delete(f.parent, f.key)
		return "delete " + f.path
	}
	f.parent[f.key] = replacements[random.IntN(len(replacements))]
	return fmt.Sprintf("set %s to %.20v", f.path, f.parent[f.key])
}

// TestMutations holds lcm to a real API server on the providers' own kinds, whose webhooks neither runs.
func TestMutations(t *testing.T) {
	t.Parallel()
	const mutations = 1000
	server, user := startAPIServer(t), harness.NewUser(t)
	bom := user.Write("bom.yaml", corpusBOM(t, fromFolder))
	server.installCRDs(user, "--bom", bom, "-i", "aws,azure,docker,gcp,hetzner,openstack,vcd,vsphere",
		"--addon", "helm", "--ipam", "in-cluster")
	var valid []*unstructured.Unstructured
	for _, r := range rows(t) {
		if r.accepted && strings.Contains(user.Read("bom.yaml"), r.provider+", version: "+r.version) &&
			!strings.HasPrefix(r.plan, "v1.") && !strings.Contains(r.plan, "supervisor") {
			valid = append(valid, harness.Objects(t, read(t, corpus(t, "expected", r.String()+".yaml")))...)
		}
	}
	valid = slices.DeleteFunc(valid, hasWebhook)
	client := harness.Must(lcm.New(lcm.Options{
		BOM: bom, CacheDir: user.Path("cache"), ConfigDir: user.Path("config"), SkipRules: []string{"boot", "wiring"},
	}))(t)
	random, refused := rand.New(rand.NewPCG(3, 4)), 0
	for range mutations {
		object := valid[random.IntN(len(valid))].DeepCopy()
		change := object.GetKind() + ": " + mutate(random, object)
		data := string(harness.Must(json.Marshal(object.Object))(t))
		options := lcm.ValidateOptions{Files: []string{"-"}, Stdin: strings.NewReader(data)}
		report := harness.Must(client.ValidateManifests(t.Context(), options))(t)
		if err := server.dryRun(t.Context(), object); err != nil {
			if refused++; report.Passed {
				t.Errorf("%s: lcm passes what the server refuses: %v", change, err)
			}
			continue
		}
		for _, finding := range report.Findings {
			if finding.Level == "error" {
				t.Errorf("%s: lcm refuses what the server accepts: %s", change, finding)
			}
		}
	}
	if t.Logf("the server refused %d of %d mutations", refused, mutations); refused < mutations/4 || refused > mutations*9/10 {
		t.Error("the mutations are too one-sided to show much")
	}
}
