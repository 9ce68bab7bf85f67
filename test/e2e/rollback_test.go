//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

func operatingStories() map[string]func(*story) {
	return map[string]func(*story){
		"plain-back": (*story).rollBack, "class-back": (*story).rollBack,
		"plain-mistyped": (*story).correctVersion, "class-mistyped": (*story).correctVersion,
		"plain-misbegun": (*story).correctFirstVersion, "class-misbegun": (*story).correctFirstVersion,
		"plain-operated": (*story).operate, "class-operated": (*story).operate,
		"quorum": (*story).keepQuorum, "rotated": (*story).rotateAppliedOnce, "bad-upgrade": (*story).followBadUpgrade,
	}
}

// readJSON returns what a command prints with -o json.
func readJSON[T any](s *story, args ...string) (result T) {
	s.t.Helper()
	harness.Check(s.t, json.Unmarshal([]byte(s.LCM(append(args, "-o", "json")...).Stdout), &result))
	return result
}

// wantHistory wants each revision as its number, with a star if it has finished.
func (s *story) wantHistory(want string) []lcm.Revision {
	s.t.Helper()
	history := readJSON[[]lcm.Revision](s, s.on("history")...)
	var got []string
	for _, revision := range history {
		got = append(got, fmt.Sprint(revision.Number, map[bool]string{true: "*"}[revision.Finished]))
	}
	if strings.Join(got, " ") != want {
		s.t.Errorf("the history is %v, not %s", got, want)
	}
	return history
}

// getStuck makes a change that never ends, and returns once it has a machine that does not boot.
func (s *story) getStuck(args ...string) {
	s.t.Helper()
	before := s.machines()
	s.Refused("timed out", s.on("upgrade", append(args, "--wait", "--timeout", "5s")...)...)
	s.awaitNewMachine(before, "demo")
}

// rollBack undoes each kind of bad change with one command, a BOM that cannot be had and an empty cache, and keeps every machine.
func (s *story) rollBack() {
	s.create()
	s.LCM(s.on("scale", "-w", "2", "--wait")...)
	s.Refused("no revision before", s.on("rollback")...)
	before := s.machines()
	goBack := func(s *story) {
		s.t.Helper()
		s.Cold().With("LCM_BOM=oci://" + freeAddress(s.t) + "/gone:v1").LCM(s.on("rollback", "-y", "--wait")...)
		s.wantMachines(before)
		s.wantNoDiff(s.with("diff")...)
	}
	s.part("the workers' image, twice", func(s *story) {
		s.getStuck("--set", "WORKER_IMAGE=10h")
		s.getStuck("--set", "WORKER_IMAGE=11h")
		s.wantQuestion(s.on("rollback")...)
		harness.Contains(s.t, s.LCM(s.on("values", "--revision", "2")...).Stdout, "WORKER_IMAGE: 10h")
		harness.Contains(s.t, s.LCM(s.on("diff", "--revision", "1")...).Stdout, "11h", "1s")
		goBack(s)
		history := s.wantHistory("1* 2 3 4*")
		if last := history[3]; last.RollbackTo != 1 || last.User == "" || !slices.Equal(last.Changes, []string{"WORKER_IMAGE"}) {
			s.t.Errorf("got %+v", last)
		}
	})
	s.part("the control plane's image", func(s *story) {
		s.getStuck("--set", "PLANE_IMAGE=10h")
		goBack(s)
	})
	s.part("version", func(s *story) {
		s.getStuck("--kubernetes-version", "v1.33.99")
		goBack(s)
	})
	s.part("BOM", func(s *story) {
		registry := harness.StartRegistry(s.t)
		s.Write("site/provider.yaml", "{apiVersion: lcm/v1, kind: Provider, metadata: {name: overlay-site}, spec: {version: v1.0.0}}")
		s.Write("site/overlays/cluster/command.yaml",
			commandOverlay("echo bad")+"---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: site}}")
		source := "oci://" + registry.Host + "/site:v1.0.0"
		s.LCM("bundle", "push", "site", source)
		s.getStuck("--bom", s.Write("bad.yaml", fmt.Sprintf("{apiVersion: lcm/v1, kind: BOM, spec: {include: [%q], "+
			"values: {PLANE_IMAGE: 10h, WORKER_IMAGE: 10h}, providers: [{name: overlay-site, version: v1.0.0, source: %q}]}}",
			s.m.user.Path("in-memory.yaml"), source)))
		registry.Requests()
		goBack(s)
		s.wantExists("configmap/site", false)
		if len(registry.Requests()) > 0 {
			s.t.Error("the rollback asked the registry")
		}
	})
	s.wantHistory("1* 2 3 4* 5 6* 7 8* 9 10*")
}

// correctVersion goes on from a version that does not exist to a lower one, and cannot go back from that.
func (s *story) correctVersion() {
	s.create()
	before := s.machines()
	s.getStuck("--kubernetes-version", "v1.33.99")
	if running := readJSON[lcm.ClusterDetails](s, s.on("get")...).Running; running != "v1.33.1" {
		s.t.Errorf("the nodes are said to run %s", running)
	}
	s.Refused("downgrade", s.on("upgrade", "--kubernetes-version", "v1.33.0")...)
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.33.1", "--wait")...)
	s.wantMachines(before)
	s.getStuck("--kubernetes-version", "v1.33.99")
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.33.9", "--wait")...)
	s.wantOnEveryMachine(`"v1.33.9"`, true)
	s.wantNoDiff(s.on("diff", "--reuse-values")...)
	if cluster := s.kubectl("get", "cluster/demo", "-o", "jsonpath={.metadata.annotations}"); strings.Contains(cluster, "unsafe") {
		s.t.Errorf("the webhook's check stays off: %s", cluster)
	}
	s.wantUntouched(func() { s.Refused("downgrade", s.on("rollback", "-y")...) })
}

// correctFirstVersion brings up a cluster that was made with a version that does not exist.
// It then repeats a rollback whose end no run has seen.
func (s *story) correctFirstVersion() {
	s.LCM(s.with("apply", "--kubernetes-version", "v1.33.99")...)
	eventually(s.t, func() error {
		if machines := s.machines(); len(machines) < 2 {
			return fmt.Errorf("the machines are %v", machines)
		}
		return nil
	})
	s.LCM(s.on("upgrade", "--kubernetes-version", "v1.33.1", "--wait")...)
	s.wantOnEveryMachine(`"v1.33.1"`, true)

	s.LCM(s.on("upgrade", "--set", "WORKER_IMAGE=2s", "--wait")...)
	s.LCM(s.on("rollback", "-y")...)
	s.LCM(s.on("wait", "--for", "up-to-date")...)
	before := s.machines()
	s.LCM(s.on("rollback", "-y", "--wait")...)
	s.wantMachines(before)
	s.wantHistory("1 2* 3* 4*")
}

// followBadUpgrade runs the guide, as a user with the least rights.
func (s *story) followBadUpgrade() {
	s = s.asOperator()
	s.Run("kubectl", "config", "set-context", "--current", "--namespace", s.namespace)
	s.Write("cni.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: cni, namespace: kube-system}}")
	result := s.Run("sh", "-ec", scriptOf(s.t, "bad-upgrade.md"))
	harness.Contains(s.t, result.Stdout, "the upgrade has not finished", "Cause: not-provisioned", "it has found a cause")
	s.wantOnEveryMachine(`"v1.33.1"`, true)
	history := s.wantHistory("1* 2 3*")
	if controlPlane, _ := s.byRole(); !controlPlane[0].Created.Before(history[1].Time) {
		s.t.Errorf("the control plane's machine is new: %+v", controlPlane)
	}
}
