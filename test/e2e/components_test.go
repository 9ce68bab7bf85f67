//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// slip changes one field below a value as a vendor might by mistake, and says how. It returns "" if it has found none.
func slip(random *rand.Rand, value any, at string) string {
	if items, isList := value.([]any); isList && len(items) > 0 {
		return slip(random, items[random.IntN(len(items))], at+"[]")
	}
	fields, _ := value.(map[string]any)
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(key string) bool {
		return key == "description" || at == "" && slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, key)
	})
	if len(keys) == 0 {
		return ""
	}
	key := keys[random.IntN(len(keys))]
	if at += "." + key; random.IntN(8) > 0 {
		if how := slip(random, fields[key], at); how != "" {
			return how
		}
	}
	old := fields[key]
	switch text, isText := old.(string); random.IntN(5) {
	case 0:
		delete(fields, key)
		return at + " is removed"
	case 1:
		delete(fields, key)
		fields[key+"x"] = old
		return at + " is misspelt"
	case 2:
		fields[key] = []any{int64(-1), int64(70000), true, "Bad_Value"}[random.IntN(4)]
	default:
		if items, isList := old.([]any); isList && len(items) > 0 {
			fields[key] = append(items, items[0])
			return at + " has an item twice"
		}
		if fields[key] = "Bad_Value"; isText {
			fields[key] = []string{strings.ToLower(text), strings.ToUpper(text), text + "x"}[random.IntN(3)]
		}
	}
	return fmt.Sprintf("%s becomes %v", at, fields[key])
}

// TestComponentsAgreeWithTheServer has a real API server and `bundle check` judge seeded changes to real components.
func TestComponentsAgreeWithTheServer(t *testing.T) {
	t.Parallel()
	server, user := startAPIServer(t, "allow-privileged=true"), builtinUser(t)
	var objects []*unstructured.Unstructured
	manifest := user.With(credentials...).LCM("management-cluster", "generate", "-i", "gcp,hetzner,vsphere", "-b", "-", "-c", "-").Stdout
	byKind := map[string][]*unstructured.Unstructured{}
	for _, object := range harness.Objects(t, manifest) {
		if object.GetKind() == "Namespace" {
			harness.Check(t, server.Create(t.Context(), object))
		} else if object.GroupVersionKind().Group != "cert-manager.io" && len(asJSON(t, object)) < 60_000 {
			byKind[object.GetKind()] = append(byKind[object.GetKind()], object)
		}
	}
	kinds := []string{
		"Deployment", "Deployment", "Deployment", "CustomResourceDefinition", "CustomResourceDefinition", "CustomResourceDefinition",
		"Service", "ClusterRole", "Role", "RoleBinding", "ClusterRoleBinding", "MutatingWebhookConfiguration",
		"ValidatingWebhookConfiguration",
	}
	const changes = 400
	random, hows := rand.New(rand.NewPCG(28, 1)), []string{}
	for len(objects) < changes {
		candidates := byKind[kinds[random.IntN(len(kinds))]]
		object := candidates[random.IntN(len(candidates))].DeepCopy()
		if how := slip(random, object.Object, ""); how != "" {
			objects, hows = append(objects, object), append(hows, how)
		}
	}
	// Each object is one line of the file, which is its place in a finding.
	var lines []string
	for _, object := range objects {
		lines = append(lines, strings.ReplaceAll(asJSON(t, object), "$", "$$"))
	}
	user.Write("acme/infrastructure-components.yaml", strings.Join(lines, "\n---\n"))
	var report lcm.Report
	checked := user.Try("lcm", "bundle", "check", "acme", "--name", "infrastructure-acme", "--version", "v1.0.0", "-o", "json")
	if json.Unmarshal([]byte(checked.Stdout), &report) != nil {
		t.Fatalf("%+v", checked)
	}
	refused := 0
	for i, object := range objects {
		at := slices.IndexFunc(report.Findings, func(finding lcm.Finding) bool {
			return finding.Rule == "co-valid" && finding.Place == fmt.Sprint("infrastructure-components.yaml:", 2*i+1)
		})
		err := server.dryRun(t.Context(), object)
		switch {
		case err != nil && at < 0:
			t.Errorf("%s: lcm misses %v", hows[i], err)
		case err == nil && at >= 0:
			t.Errorf("%s: only lcm refuses it: %+v", hows[i], report.Findings[at])
		case err != nil:
			refused++
		}
	}
	if t.Logf("both refuse %d of %d", refused, changes); refused < changes/4 || refused > changes*3/4 {
		t.Error("the changes are too one-sided to tell")
	}
}

// grants returns each verb that a role has on a resource, and each version that a CRD serves, as `bundle diff` names them.
func grants(t *testing.T, dir string) map[[2]string]bool {
	found := map[[2]string]bool{}
	for _, file := range harness.Must(os.ReadDir(dir))(t) {
		if !strings.Contains(file.Name(), "components") {
			continue
		}
		for _, object := range harness.Objects(t, read(t, dir+"/"+file.Name())) {
			var typed struct {
				Rules []struct{ APIGroups, Resources, Verbs []string }
				Spec  struct {
					Versions []struct {
						Name   string
						Served bool
					}
				}
			}
			harness.Check(t, json.Unmarshal([]byte(asJSON(t, object)), &typed))
			for _, version := range typed.Spec.Versions {
				found[[2]string{object.GetName() + "/" + version.Name, "served"}] = version.Served
			}
			for _, rule := range typed.Rules {
				for i := range len(rule.APIGroups) * len(rule.Resources) {
					target := strings.TrimSuffix(rule.Resources[i%len(rule.Resources)]+"."+rule.APIGroups[i/len(rule.Resources)], ".")
					for _, verb := range rule.Verbs {
						found[[2]string{object.GetKind() + "/" + object.GetName() + " on " + target, verb}] = true
					}
				}
			}
		}
	}
	return found
}

func TestBundleDiffOnRealUpdates(t *testing.T) {
	t.Parallel()
	user, previous, differences := harness.NewUser(t), map[string]string{}, 0
	for _, r := range releases(t) {
		old := previous[r.name]
		if previous[r.name] = r.dir; old == "" {
			continue
		}
		var changes []lcm.Change
		harness.Check(t, json.Unmarshal([]byte(user.LCM("bundle", "diff", old, r.dir, "-o", "json").Stdout), &changes))
		before, after := grants(t, old), grants(t, r.dir)
		for _, grant := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			has := func(list string) bool { return slices.Contains(strings.Split(list, ", "), grant[1]) }
			isTold := slices.ContainsFunc(changes, func(c lcm.Change) bool {
				return (c.Name == grant[0] || strings.HasPrefix(c.Name, grant[0]+" named ")) && has(c.From) != has(c.To)
			})
			if isTold != (before[grant] != after[grant]) {
				t.Errorf("%s %s: %v was %t and is %t", r.name, r.version, grant, before[grant], after[grant])
			} else if isTold {
				differences++
			}
		}
	}
	if t.Logf("%d differences", differences); differences == 0 {
		t.Error("the corpus has no update that changes a right or a version")
	}
}

func TestVendorPipeline(t *testing.T) {
	t.Parallel()
	needTools(t, "actionlint")
	_, workflow, _ := strings.Cut(read(t, "../../docs/recipes.md"), "```yaml\nname: bundle\n")
	workflow, _, _ = strings.Cut(workflow, "```")
	user := harness.NewUser(t)
	user.Run("actionlint", user.Write("bundle.yaml", "name: bundle\n"+workflow))
}
