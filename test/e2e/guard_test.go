//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// guardStories are those in which lcm could destroy more than it was asked to.
func guardStories() map[string]func(*story) {
	return map[string]func(*story){
		"other-bom": (*story).guardBOM, "first-format-differs": (*story).guardFirstFormat,
		"fewer": (*story).guardCounts, "namesake": (*story).guardNamesake,
		"undeletable": (*story).refuseDeletion, "class-together": (*story).deleteTogether,
		"plain-leftovers": (*story).deleteInTurn, "class-leftovers": (*story).deleteInTurn,
		"plain-unwaited": (*story).deleteUnwaited, "class-unwaited": (*story).deleteUnwaited,
		"meanwhile": (*story).planAgain, "adopted-twice": (*story).adoptTwice, "waiting": (*story).disturbWaits,
		"used-elsewhere": (*story).keepUsed, "two-users": (*story).dropShared, "payloads": (*story).keepPayloads,
		"plain-impact": (*story).predictImpact, "class-impact": (*story).predictImpact,
	}
}

// part runs one case of a story as a subtest, so that its failure does not hide the cases after it.
func (s *story) part(name string, run func(*story)) {
	s.t.Run(name, func(t *testing.T) {
		inner := *s
		inner.t, inner.User = t, s.For(t)
		run(&inner)
	})
}

// forCluster turns the arguments of on or with to a cluster other than demo.
func forCluster(name string, args []string) []string {
	return slices.Concat(args[:2], []string{name}, args[3:])
}

// configMapOverlay writes an overlay that adds a ConfigMap, and returns the flag that gives it.
func (s *story) configMapOverlay(name string) string {
	return "--overlay=" + s.Write(name+".yaml", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}", name))
}

// wantExists takes an object of the story's namespace as KIND/NAME. One that is being deleted does not count.
func (s *story) wantExists(object string, want bool) {
	s.t.Helper()
	found := s.kubectl("get", object, "--ignore-not-found", "-o", "jsonpath={.metadata.name} {.metadata.deletionTimestamp}")
	if exists := len(strings.Fields(found)) == 1; exists != want {
		s.t.Errorf("want the existence of %s to be %v, got %q", object, want, found)
	}
}

// footprint returns text that changes when lcm changes or deletes a settled demo, or writes its record.
func (s *story) footprint() string {
	s.t.Helper()
	const fields = `{.kind}/{.metadata.name} {.metadata.generation} {.metadata.deletionTimestamp} {.metadata.ownerReferences[*].name}`
	// The ConfigMap demo-lock is the kubeadm provider's, and comes and goes.
	objects := s.kubectl("get", "clusters,kcp,md,configmaps", "--field-selector=metadata.name!=demo-lock",
		"-o", `jsonpath={range .items[*]}`+fields+`{"\n"}{end}`)
	record := s.kubectl("get", "secret/demo-lcm", "--ignore-not-found", "-o", "jsonpath={.metadata.uid} {.metadata.resourceVersion}")
	return objects + "record " + record
}

func (s *story) wantUntouched(during func()) {
	s.t.Helper()
	before := s.footprint()
	during()
	if after := s.footprint(); after != before {
		s.t.Errorf("the cluster was\n%s\nand is\n%s", before, after)
	}
}

// A shownPlan is what a script reads from -o json.
type shownPlan struct {
	Machines      []machineImpact
	Objects, Kept []shownObject
}

type shownObject struct{ Action, Kind, Namespace, Name, Reason string }

// shownPlan runs a command, which must succeed, with -o json.
func (s *story) shownPlan(args ...string) (plan shownPlan) {
	s.t.Helper()
	harness.Check(s.t, json.Unmarshal([]byte(s.LCM(append(args, "-o", "json")...).Stdout), &plan))
	return plan
}

func (p shownPlan) deletes(kind, name string) bool {
	return slices.ContainsFunc(p.Objects, func(o shownObject) bool { return o.Action == "delete" && o.Kind == kind && o.Name == name })
}

func (p shownPlan) keeps(kind, name string) bool {
	return slices.ContainsFunc(p.Kept, func(o shownObject) bool { return o.Kind == kind && o.Name == name && o.Reason != "" })
}
