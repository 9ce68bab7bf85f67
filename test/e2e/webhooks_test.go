//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// hasWebhook reports whether core or kubeadm has a webhook for an object.
func hasWebhook(object *unstructured.Unstructured) bool {
	group, kind := object.GroupVersionKind().Group, object.GetKind()
	return group == "cluster.x-k8s.io" || kind == "ClusterResourceSet" || strings.HasPrefix(kind, "Kubeadm")
}

// withWebhooks has the providers whose plans are tried. Core needs their CRDs in order to convert a reference.
var withWebhooks = []string{"aws", "docker", "gcp", "hetzner", "openstack", "vcd", "vsphere"}

// A webhookTrial has a real API server with core's and kubeadm's webhooks, and lcm to compare it with.
type webhookTrial struct {
	*management
	t   *testing.T
	lcm *lcm.Client
}

// TestWebhooks holds lcm to a real API server and its webhooks, on creations and updates in both API versions.
func TestWebhooks(t *testing.T) {
	t.Parallel()
	m := startManagement(t, clusterctlUser(t))
	bom := m.bom("corpus.yaml")
	m.playDeployments(t)
	m.user.With(credentials...).With("CLUSTER_TOPOLOGY=true", "EXP_KUBEADM_BOOTSTRAP_FORMAT_IGNITION=true").
		LCM("management-cluster", "apply", "--bom", bom, "-i", strings.Join(withWebhooks, ","))
	m.Client = harness.Must(client.New(m.config, client.Options{}))(t)
	m.startControllers(t)
	trial := webhookTrial{management: m, t: t, lcm: harness.Must(lcm.New(lcm.Options{
		BOM: bom, CacheDir: m.user.Path("cache"), ConfigDir: m.user.Path("config"), SkipRules: []string{"boot", "wiring", "network"},
	}))(t)}
	valid := trial.validObjects()
	random := rand.New(rand.NewPCG(5, 6))
	const changes = 200
	for _, version := range []string{"v1beta1", "v1beta2"} {
		for _, operation := range []string{"create", "update"} {
			refused := 0
			for range changes {
				old := valid[version][random.IntN(len(valid[version]))]
				if trial.compare(random, old, operation == "update") {
					refused++
				}
			}
			t.Logf("%s of %s: both refuse %d of %d", operation, version, refused, changes)
			if refused < changes/4 || refused > changes*9/10 {
				t.Error("the changes are too one-sided to show much")
			}
		}
	}
	trial.convert(valid["v1beta1"])
}

// validObjects stores the corpus's objects that have a webhook, each under a name of its own, and returns them by API version.
func (w webhookTrial) validObjects() map[string][]*unstructured.Unstructured {
	valid, seen := map[string][]*unstructured.Unstructured{}, map[string]bool{}
	for _, r := range rows(w.t) {
		isInstalled := slices.Contains(withWebhooks, strings.TrimPrefix(r.provider, "infrastructure-"))
		if !r.accepted || !isInstalled || strings.HasPrefix(r.plan, "v1.") || strings.Contains(r.plan, "supervisor") {
			continue
		}
		for _, object := range harness.Objects(w.t, read(w.t, corpus(w.t, "expected", r.String()+".yaml"))) {
			// What the webhook says of a topology or a class depends on the other objects in the cluster.
			isAlone := harness.At(object.Object, "spec.topology") == nil && object.GetKind() != "ClusterClass"
			if content := asJSON(w.t, object.Object["spec"]); hasWebhook(object) && isAlone && !seen[content] {
				seen[content] = true
				object.SetNamespace("default")
				object.SetName(fmt.Sprint("o", len(seen)))
				object.SetAnnotations(map[string]string{"cluster.x-k8s.io/paused": ""})
				harness.Check(w.t, w.Create(w.t.Context(), object.DeepCopy()))
				version := object.GroupVersionKind().Version
				valid[version] = append(valid[version], object)
			}
		}
	}
	return valid
}

func (w webhookTrial) findings(object, old *unstructured.Unstructured) []lcm.Finding {
	options := lcm.ValidateOptions{Files: []string{w.user.Write("new.json", asJSON(w.t, object.Object))}}
	if old != nil {
		options.Against = []string{w.user.Write("old.json", asJSON(w.t, old.Object))}
	}
	return harness.Must(w.lcm.ValidateManifests(w.t.Context(), options))(w.t).Findings
}

// compare makes one change, and reports whether the server refuses it.
func (w webhookTrial) compare(random *rand.Rand, old *unstructured.Unstructured, isUpdate bool) bool {
	object := old.DeepCopy()
	// A schema takes most of these, which leaves the verdict to the webhook.
	plausible := []any{"other", "v1.20.0", "v1.33.2", "v1.36.0", "10%", "5m", "10.0.0.0/8", int64(0), int64(3), false}
	change := fmt.Sprintf("%s %s: %s", old.GetAPIVersion(), old.GetKind(), mutate(random, object, slices.Repeat(plausible, 2)...))
	var verdict error
	if isUpdate && object.GetName() == old.GetName() {
		change = "update of " + change
		verdict = retry.RetryOnConflict(retry.DefaultRetry, func() error {
			live, next := old.DeepCopy(), object.DeepCopy()
			harness.Check(w.t, w.Get(w.t.Context(), client.ObjectKeyFromObject(old), live))
			next.SetResourceVersion(live.GetResourceVersion())
			return w.Update(w.t.Context(), next, client.DryRunAll, client.FieldValidation("Strict"))
		})
	} else {
		if object.GetName() == old.GetName() {
			object.SetName("new")
		}
		old, verdict = nil, w.dryRun(w.t.Context(), object)
	}
	// A webhook's rule that differs between versions of Cluster API is a warning. So is a reference to a kind that lcm does not know.
	lacksCRD := verdict != nil && strings.Contains(verdict.Error(), "failed to convert object: CustomResourceDefinition")
	refusals := slices.DeleteFunc(w.findings(object, old), func(finding lcm.Finding) bool {
		return finding.Level != "error" && finding.Rule != "webhook" && (!lacksCRD || finding.Rule != "reference")
	})
	if verdict != nil && len(refusals) == 0 {
		w.t.Errorf("%s: lcm passes what the server refuses: %v", change, verdict)
	}
	for _, finding := range refusals {
		// The server takes a changed template of kubeadm's, which then reaches no machine.
		isByDesign := finding.Rule == "update" && finding.Field == "spec" && strings.HasSuffix(object.GetKind(), "Template")
		if verdict == nil && !isByDesign {
			w.t.Errorf("%s: lcm refuses what the server accepts: %s", change, finding)
		}
	}
	return verdict != nil
}

// convert wants no finding on an update from objects of v1beta1 to what the server converts them to.
func (w webhookTrial) convert(objects []*unstructured.Unstructured) {
	for _, old := range objects {
		live := object(old.GroupVersionKind().Group+"/v1beta2", old.GetKind())
		harness.Check(w.t, w.Get(w.t.Context(), client.ObjectKeyFromObject(old), live))
		converted := object(live.GetAPIVersion(), live.GetKind())
		// Someone who converts by hand may put the flags in any order.
		flags, _ := harness.At(live.Object, "spec.template.spec.joinConfiguration.nodeRegistration.kubeletExtraArgs").([]any)
		slices.Reverse(flags)
		converted.Object["metadata"], converted.Object["spec"] = old.Object["metadata"], withoutEmptyMaps(live.Object["spec"])
		for _, finding := range w.findings(converted, old) {
			if finding.Level == "error" || finding.Rule == "update" {
				w.t.Errorf("%s, converted by the server: %s", old.GetKind(), finding)
			}
		}
	}
}

// withoutEmptyMaps takes out the maps that a conversion has emptied, which v1beta2 does not take.
func withoutEmptyMaps(value any) any {
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		if inner, isMap := withoutEmptyMaps(field).(map[string]any); isMap && len(inner) == 0 && name != "spec" && name != "template" {
			delete(fields, name)
		}
	}
	return value
}
