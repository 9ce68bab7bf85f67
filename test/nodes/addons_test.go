//go:build nodes

package nodes

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestAddonsInAnAirGap brings a cluster up through a CNI bundle from the copy of a signed BOM, and takes a second add-on through its life.
func TestAddonsInAnAirGap(t *testing.T) {
	r := newRig(t)
	r.startKind("management")
	r.LCM("management-cluster", "apply", "-i", "docker")
	outside, inside, author := harness.StartRegistry(t), r.startFront(""), harness.NewSigner(t)
	key := r.Write("author.pub", author.Public)
	trust := fmt.Sprintf("registries: [{host: '%s', caFile: '%s'}]\n", inside.Host, inside.CA)
	mirrors := "mirrors:\n"
	for _, origin := range []string{"registry.k8s.io", "quay.io", "gcr.io", "lcm.test"} {
		mirrors += fmt.Sprintf("- {from: %s/, to: '%s/'}\n", origin, inside.Host)
	}
	publish := func(name, version, manifest string) string {
		r.LCM("bundle", "init", name+version, "--name", name, "--version", version, "--addon", r.Write("manifest.yaml", manifest))
		r.LCM("bundle", "push", name+version, "oci://"+outside.Host+"/"+name)
		return "oci://" + outside.Host + "/" + name + ":" + version
	}
	base := r.Write("base.yaml", fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: ['%s']}}", os.Getenv("LCM_BOM")))
	r.Write("config/config.yaml", trust+mirrors)
	// The sandbox's providers are folders, which a published BOM can name only as a copy.
	r.LCM("bom", "copy", "oci://"+outside.Host+"/base:v1", "--bom", base)
	bom := r.Write("bom.yaml", "{apiVersion: lcm/v1, kind: BOM, spec: {include: ['oci://"+outside.Host+"/base:v1']}}")
	// release signs the BOM, and carries it inside. From then on lcm has nothing but that copy.
	release := func(tag string, edit ...string) *harness.User {
		r.Write("config/config.yaml", trust+mirrors)
		r.LCM(append(edit, "--bom", bom)...)
		copied := "oci://" + inside.Host + "/inside/bom:" + tag
		signed := strings.TrimSpace(r.LCM("bom", "copy", "oci://"+outside.Host+"/bom:"+tag, "--bom", bom, "--images").Stdout)
		author.Sign(t, signed)
		r.LCM("bom", "copy", copied, "--bom", signed, "--bom-key", key)
		r.Write("config/config.yaml", trust)
		outside.Requests()
		return r.Cold().With("LCM_BOM="+copied, "LCM_BOM_KEY="+key)
	}
	inCluster := func(args ...string) string {
		return r.Run("kubectl", append([]string{"--kubeconfig", r.kubeconfig("demo"), "-n", "kube-system"}, args...)...).Stdout
	}
	wantSettings := func(want string) {
		t.Helper()
		if got := inCluster("get", "configmaps", "-l", "app=second", "-o", "jsonpath={.items[*].data.setting}"); got != want {
			t.Errorf("the cluster has the settings %q, not %q", got, want)
		}
		if asked := outside.Requests(); len(asked) > 0 {
			t.Errorf("lcm has left the air gap: %v", asked)
		}
	}
	second := func(name, setting string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: kube-system, labels: {app: second}}, "+
			"data: {setting: %s}}\n", name, setting)
	}
	const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: second}}\n"

	user := release("v1", "provider", "add", publish("net", "v1.0.0", string(harness.Must(os.ReadFile(r.CNI))(t))))
	user.LCM("cluster", "apply", "demo", "-i", "docker", "-f", r.Values, "--set-file", "REGISTRY_CA="+inside.CA, "--wait", "--timeout",
		"8m")
	user.LCM("cluster", "wait", "demo", "--for", "available", "--timeout", "4m")
	harness.Contains(t, inCluster("get", "daemonset/net", "-o", "jsonpath={..image}"), inside.Host+"/inside/bom/lcm.test/net:1")
	containers := r.containersOf("demo")

	user = release("v2", "provider", "add", publish("second", "v1.0.0", namespace+second("a", "first")))
	user.LCM("cluster", "upgrade", "demo", "--wait", "--timeout", "2m")
	wantSettings("first")

	publish("second", "v1.1.0", namespace+second("a", "newer")+second("b", "more"))
	user = release("v3", "provider", "update", "second")
	user.LCM("cluster", "upgrade", "demo", "--wait", "--timeout", "2m")
	wantSettings("newer more")
	user.LCM("cluster", "rollback", "demo", "-y", "--wait", "--timeout", "2m")
	wantSettings("first")

	user = release("v4", "provider", "remove", "second")
	removal := user.LCM("cluster", "apply", "demo", "--reuse-values", "--allow-downgrade", "-y", "--wait", "--timeout", "2m")
	harness.Contains(t, removal.Stderr, "Namespace/second any more; that stays")
	wantSettings("")
	inCluster("get", "namespace/second")
	if now := r.containersOf("demo"); !slices.Equal(now, containers) {
		t.Errorf("the hosts were %v, and are %v", containers, now)
	}
}
