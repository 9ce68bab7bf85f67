//go:build e2e

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/lcm"
	"github.com/capi-lcm/lcm/test/internal/harness"
)

// The story in which diff, --against and the real controllers must agree.

// A machineImpact is what happens to some machines of a control plane or a group of workers.
type machineImpact struct {
	Action, Kind, Name string
	Count              int
}

func (s *story) wantSameImpact(source string, got []machineImpact, want ...machineImpact) {
	s.t.Helper()
	sorted := func(impacts []machineImpact) []machineImpact {
		return slices.SortedFunc(slices.Values(impacts), func(a, b machineImpact) int {
			return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
		})
	}
	if !slices.Equal(sorted(got), sorted(want)) {
		s.t.Errorf("%s: got the impact %v, want %v", source, sorted(got), sorted(want))
	}
}

// machinesByGroup returns the names of the machines by their group, of which only Kind and Name are set.
func (s *story) machinesByGroup() map[machineImpact][]string {
	groups := map[machineImpact][]string{}
	for _, machine := range s.list("Machine") {
		group := machineImpact{Kind: "MachineDeployment", Name: machine.GetLabels()["cluster.x-k8s.io/deployment-name"]}
		if group.Name == "" {
			group = machineImpact{Kind: "KubeadmControlPlane", Name: machine.GetLabels()["cluster.x-k8s.io/control-plane-name"]}
		}
		groups[group] = append(groups[group], machine.GetName())
	}
	return groups
}

// observedImpact counts a machine that is gone as deleted if its group has shrunk by it, and else as replaced.
func observedImpact(before, after map[machineImpact][]string) (impacts []machineImpact) {
	for group, old := range before {
		gone := slices.DeleteFunc(slices.Clone(old), func(name string) bool { return slices.Contains(after[group], name) })
		deleted := max(len(old)-len(after[group]), 0)
		for action, count := range map[string]int{"delete": deleted, "replace": len(gone) - deleted} {
			if count > 0 {
				impacts = append(impacts, machineImpact{action, group.Kind, group.Name, count})
			}
		}
	}
	return impacts
}

var impactNote = regexp.MustCompile(`^(\d+) machines? would (be replaced|possibly be replaced|be deleted)`)

// offlineImpact returns what --against says of the manifests of two sets of inputs.
func (s *story) offlineImpact(before, after []string) (impacts []machineImpact) {
	s.t.Helper()
	generate := func(file string, inputs []string) string {
		return s.Write(file, s.LCM(append(s.with("generate", inputs...), "--hash-templates")...).Stdout)
	}
	output := s.LCM("cluster", "validate", generate("new.yaml", after), "--against", generate("old.yaml", before), "-o", "json").Stdout
	var report struct{ Findings []lcm.Finding }
	harness.Check(s.t, json.Unmarshal([]byte(output), &report))
	actions := map[string]string{"be replaced": "replace", "possibly be replaced": "may-replace", "be deleted": "delete"}
	for _, finding := range report.Findings {
		if match := impactNote.FindStringSubmatch(finding.Message); match != nil && finding.Rule == "update" {
			kind, name, _ := strings.Cut(finding.Object, "/")
			impacts = append(impacts, machineImpact{actions[match[2]], kind, name, harness.Must(strconv.Atoi(match[1]))(s.t)})
		}
	}
	return impacts
}

// wantImpact applies after to a settled cluster that has the inputs before. It wants the controllers to replace and delete
// just the machines that diff named, of which there must be some, and --against to name the same.
func (s *story) wantImpact(before, after []string) {
	s.t.Helper()
	const randomSuffix = "xxxxx"
	named := s.shownPlan(s.with("diff", after...)...).Machines
	offlineNames := slices.Clone(named)
	if s.plan == classPlan {
		for i, impact := range named {
			offlineNames[i].Name = impact.Name[:len(impact.Name)-len(randomSuffix)] + randomSuffix
		}
	}
	s.wantSameImpact("--against, compared with diff", s.offlineImpact(before, after), offlineNames...)

	old := s.machinesByGroup()
	s.LCM(s.with("apply", slices.Concat(after, []string{"-y", "--wait"})...)...)
	observed := observedImpact(old, s.machinesByGroup())
	if len(observed) == 0 {
		s.t.Error("the change has touched no machine")
	}
	s.wantSameImpact("the controllers, compared with diff", observed, named...)
}

func (s *story) predictImpact() {
	pool := func(taint string) string {
		return `--set=NODE_POOLS=[{name: gpu, replicas: 1, taints: ["gpu=` + taint + `:NoSchedule"]}]`
	}
	const image = "--set=WORKER_IMAGE=2s"
	inputs := []string{"-w", "2", pool("a")}
	s.create(inputs...)
	for _, change := range []struct {
		name   string
		inputs []string
	}{
		{"image", []string{"-w", "2", pool("a"), image}},
		{"count", []string{"-w", "1", pool("a"), image}},
		{"taint", []string{"-w", "1", pool("b"), image}},
		{"pool removed", []string{"-w", "1", image}},
	} {
		s.part(change.name, func(s *story) { s.wantImpact(inputs, change.inputs) })
		inputs = change.inputs
	}
}
