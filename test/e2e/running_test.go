//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// TestRunningClusters changes clusters on the real controllers, with machines that the in-memory provider plays.
// Its stories fill two cores, so it runs before the other tests and not beside them.
func TestRunningClusters(t *testing.T) {
	stories := map[string]func(*story){
		"plain-values": (*story).followValues, "class-values": (*story).followValues,
		"plain-bom": (*story).followBOM, "class-bom": (*story).followBOM,
		"never-boots": (*story).neverBoots, "class-alone": (*story).changeClassAlone, "class-chained": (*story).chainUpgrades,
		"hand-edits": (*story).keepHandEdits, "plain-counts": (*story).keepCounts, "class-counts": (*story).keepCounts,
		"pruning": (*story).prune, "sharing": (*story).share, "paused": (*story).pause,
		"plain-adopted": (*story).adopt, "class-adopted": (*story).adopt,
		"foreign": (*story).upgradeForeign, "first-format": (*story).migrate,
		"plain-killed": (*story).surviveKills, "class-killed": (*story).surviveKills,
		"class-expanded": (*story).expand, "class-failing": (*story).failingPatch,
		"plain-node-pool": (*story).editNodePool, "class-node-pool": (*story).editNodePool, "fleet": (*story).stopFleet,
		"plain-gitops": (*story).applyFolder, "class-gitops": (*story).applyFolder,
		"plain-flux": (*story).followFlux, "class-flux": (*story).followFlux,
		"plain-release": (*story).followRelease, "class-release": (*story).followRelease,
		"record": (*story).keepRecord, "creating": (*story).createAwkward,
		"pools": (*story).upgradePools, "managed": (*story).upgradeManaged,
		"fleet-goes-on": (*story).goOnWithFleet,
	}
	maps.Copy(stories, addonStories())
	maps.Copy(stories, diagnoseStories())
	maps.Copy(stories, guardStories())
	maps.Copy(stories, operatingStories())
	maps.Copy(stories, quirkyStories())
	maps.Copy(stories, secretStories())
	startInMemory(t).tell(t, stories)
}

// roll wants a change to show in the diff, to replace every machine, and to leave the diff empty.
func (s *story) roll(diff, change []string, text string, want bool) {
	s.t.Helper()
	before := s.machines()
	result := s.Try("lcm", append(diff, "--exit-code", "-o", "json")...)
	var plan lcm.ClusterDiff
	if err := json.Unmarshal([]byte(result.Stdout), &plan); err != nil || result.Code != 3 || len(plan.Machines) != 2 {
		s.t.Fatalf("%v: %v %+v", diff, err, result)
	}
	harness.Contains(s.t, result.Stdout, text)
	s.LCM(change...)
	s.wantOnEveryMachine(text, want)
	after := s.machines()
	if len(after) != len(before) || slices.ContainsFunc(after, func(name string) bool { return slices.Contains(before, name) }) {
		s.t.Errorf("the machines were %v, and are %v", before, after)
	}
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
}

func (s *story) followValues() {
	s.create()
	s.wantNoDiff(s.with("diff")...)
	first, second := "NTP_SERVERS=[first.test]", "NTP_SERVERS=[second.test]"
	s.wantQuestion(s.with("apply", "--set", first)...)
	s.roll(s.with("diff", "--set", first), s.with("apply", "--set", first, "-y", "--wait"), "first.test", true)
	s.roll(s.on("diff", "--reuse-values", "--set", second), s.on("upgrade", "--set", second, "--wait"), "second.test", true)
	s.roll(s.with("diff"), s.with("apply", "-y", "--wait"), "second.test", false)
	// A class has templates of its own, beside those that core makes from them.
	want := map[string]int{plainPlan: 1, classPlan: 2}[s.plan]
	eventually(s.t, func() error {
		templates, classes := s.names("bootstrap/KubeadmConfigTemplate"), s.names("ClusterClass")
		if len(templates) != want || len(classes) != want-1 {
			return fmt.Errorf("what was superseded is still there: %v %v", templates, classes)
		}
		return nil
	})
}

func (s *story) followBOM() {
	s.create()
	s.Write("site/overlays/cluster/command.yaml", commandOverlay("echo from-the-bom"))
	s.User = s.With("LCM_BOM=" + s.Write("next.yaml", fmt.Sprintf(
		"{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], providers: [{name: overlay-site, version: v1.0.0, source: ./site}]}}",
		s.m.user.Path("in-memory.yaml"))))
	harness.Contains(s.t, s.LCM(s.on("upgrade", "--dry-run")...).Stdout,
		"Bundle overlay-site: none -> v1.0.0", "+ - echo from-the-bom", "2 machines to replace")
	s.roll(s.on("diff", "--reuse-values"), s.on("upgrade", "--wait"), "from-the-bom", true)

	// The next version of the bundle needs a value that the stored inputs lack.
	s.Write("site/schema.yaml", "#@data/values-schema\n---\n#@schema/validation min_len=1\nSITE: \"\"\n")
	s.Write("site/overlays/cluster/site.yaml", "#@ load(\"@ytt:data\", \"data\")\n---\n"+
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: site}\ndata:\n  name: #@ data.values.SITE\n")
	s.Refused("SITE", s.on("upgrade")...)
	s.Refused("skip a minor version", s.on("upgrade", "--set", "SITE=north", "--kubernetes-version", "v1.35.0")...)
	upgrade := []string{"--set", "SITE=north", "--kubernetes-version", "v1.34.0"}
	s.roll(s.on("diff", append(upgrade, "--reuse-values")...), s.on("upgrade", append(upgrade, "--wait")...), "v1.34.0", true)
	harness.Contains(s.t, s.kubectl("get", "configmap", "site", "-o", "yaml"), "north")
	s.Refused("downgrade", s.with("apply", "--set", "SITE=north", "-y")...)
}

func (s *story) neverBoots() {
	s.create()
	before := s.machines()
	s.Refused("timed out waiting for MachineDeployment/demo-md-0",
		s.on("upgrade", "--set", "WORKER_IMAGE=10h", "--wait", "--timeout", "20s")...)
	s.LCM(s.on("upgrade", "--unset", "WORKER_IMAGE", "--wait")...)
	s.wantMachines(before)

	// The workers wait for the control plane, and the cluster shows that they do.
	s.Refused("the workers are unchanged",
		s.on("upgrade", "--set", "PLANE_IMAGE=10h", "--set", "WORKER_IMAGE=2s", "--kubernetes-version", "v1.34.0", "--timeout", "20s")...)
	s.wantField("MachineDeployment", "spec.template.spec.version", `"v1.33.1"`)
	s.wantField("MachineDeployment", "spec.template.spec.infrastructureRef.name", `"demo-md-0"`)
	hasRows(s.t, s.LCM("cluster", "list", "-n", s.namespace).Stdout, "v1.34.0 DevCluster", "v1.33.1", "unfinished")
	harness.Contains(s.t, s.LCM(s.on("get")...).Stdout, "running: v1.33.1", "Unfinished", "Waiting for KubeadmControlPlane")
}

func (s *story) changeClassAlone() {
	s.LCM("cluster", "create", "other", "-n", s.namespace, "-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.33.1")
	s.create()
	s.LCM("cluster", "wait", "other", "-n", s.namespace)
	class := s.field("ClusterClass", "spec")
	others := slices.DeleteFunc(s.names("Machine"), func(name string) bool { return strings.HasPrefix(name, "demo-") })
	s.LCM(s.on("upgrade", "--set", "WORKER_IMAGE=2s", "--wait")...)
	s.wantField("ClusterClass", "spec", class)
	harness.Contains(s.t, s.field("Cluster", "spec.topology.classRef.name"), `"in-memory-`)
	harness.Contains(s.t, strings.Join(s.names("Machine"), " "), others...)
	harness.Contains(s.t, asJSON(s.t, s.list("infrastructure/DevMachine")), `"startupDuration":"2s"`)
	s.wantNoDiff("cluster", "diff", "other", "-n", s.namespace, "--reuse-values")

	// A new cluster does not change the class of the first, and no cluster moves to a class of other content.
	s.Refused("cluster "+s.namespace+"/other uses it too",
		"cluster", "create", "third", "-n", s.namespace, "-i", "docker", "-p", s.plan,
		"--kubernetes-version", "v1.33.1", "--set", "PLANE_IMAGE=3s")
	rename := overlayOf("ClusterClass", "metadata: {name: taken}") +
		strings.SplitN(overlayOf("Cluster", "spec: {topology: {classRef: {name: taken}}}"), "\n", 2)[1]
	s.LCM("cluster", "create", "third", "-n", s.namespace, "-i", "docker", "-p", s.plan, "--kubernetes-version", "v1.33.1",
		"-w", "0", "--overlay", s.Write("rename.yaml", rename))
	s.Refused("ClusterClass/taken exists with other content", s.on("upgrade", "--overlay", "rename.yaml")...)
}

func (s *story) chainUpgrades() {
	s.create("--overlay", s.Write("versions.yaml", overlayOf("ClusterClass", "spec: {kubernetesVersions: [v1.33.1, v1.34.0, v1.35.0]}")))
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.35.0", "--wait")...)
	s.wantOnEveryMachine("v1.35.0", true)
}
