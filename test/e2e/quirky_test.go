//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// quirkyStories returns the stories of providers and groups of machines that do not behave as the in-memory defaults do.
func quirkyStories() map[string]func(*story) {
	return map[string]func(*story){
		"quirky-successor": (*story).succeedTemplates, "quirky-suffix": (*story).keepVersionSuffix,
		"quirky-data": (*story).followDataTemplate, "quirky-gitops": (*story).reapplyTemplates,
		"quirky-managed-key": (*story).keepManagedFields, "quirky-managed-gitops": (*story).reapplyManaged,
		"quirky-managed-minor": (*story).compareByMinor, "quirky-managed-upgrade": (*story).upgradeVersionlessPool,
		"rosa": (*story).upgradeROSA, "quirky-uncounted": (*story).waitForUncounted, "on-delete": (*story).rollOnDelete,
		"plain-bounds": (*story).followBounds, "class-bounds": (*story).followBounds, "class-taint": (*story).taintOnePool,
	}
}

// givenKey keeps the webhook's random key out of a story that is about something else.
const givenKey = "QUIRKY_SSH_KEY=given"

// quirky returns the flags that choose a plan of infrastructure-quirky.
func quirky(plan string, more ...string) []string {
	return append([]string{"-i", "quirky", "-p", plan}, more...)
}

func (s *story) setPool(more ...string) []string {
	return append([]string{"cluster", "node-pool", "set", "demo", "gpu", "-n", s.namespace, "--wait", "--timeout", "15m"}, more...)
}

// poolMachines splits demo's machines into those of the pool that setPool makes, and the others.
func (s *story) poolMachines() (pool, others []string) {
	for _, name := range s.machines() {
		if strings.HasPrefix(name, "demo-gpu-") {
			pool = append(pool, name)
		} else {
			others = append(others, name)
		}
	}
	return pool, others
}

// named returns an object of a kind, which is given as for list.
func (s *story) named(kind, name string) *unstructured.Unstructured {
	s.t.Helper()
	items := s.list(kind)
	i := slices.IndexFunc(items, func(item unstructured.Unstructured) bool { return item.GetName() == name })
	if i < 0 {
		s.t.Fatalf("there is no %s %q among %v", kind, name, s.names(kind))
	}
	return &items[i]
}

// machinesInPlan runs a command, and returns what its plan does to machines.
func (s *story) machinesInPlan(args ...string) []lcm.MachineDiff {
	s.t.Helper()
	var plan lcm.ClusterDiff
	harness.Check(s.t, json.Unmarshal([]byte(s.LCM(append(args, "-o", "json")...).Stdout), &plan))
	return plan.Machines
}

// wantOnlyGroup wants a plan to take one of some actions on a single machine, of the group whose name has a prefix.
func (s *story) wantOnlyGroup(machines []lcm.MachineDiff, prefix string, actions ...string) {
	s.t.Helper()
	if len(machines) != 1 || !strings.HasPrefix(machines[0].Name, prefix) || machines[0].Count != 1 ||
		!slices.Contains(actions, machines[0].Action) {
		s.t.Errorf("want one of %v for one machine of %s, and the plan has %+v", actions, prefix, machines)
	}
}
