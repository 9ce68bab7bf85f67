package validate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Result is what a manifest's validation has found.
type Result struct {
	// Findings are in the order of the objects.
	Findings []Finding
	// Addresses are for judging the clusters together with those of other manifests.
	Addresses Addresses
	// Expanded is the manifest with the objects of each topology in the place of its class and templates. Unexpanded names
	// the Clusters whose topology could not be expanded.
	Expanded   []*manifest.Object
	Unexpanded []string
	// Machines says what the change from the old objects does to machines.
	Machines []contract.MachineChange
}

// findingsOf returns the findings of all checks. Notes and boot findings appear once, however many machines they hold for.
func findingsOf(checks []*check) (findings []Finding) {
	seen := map[Finding]bool{}
	for _, c := range checks {
		found := c.findings
		if c.origin != nil {
			if c.object.GroupKind() == kinds.Cluster {
				found = found[c.firstOwnFinding():]
			}
			found = c.origin.judge(found)
		}
		for _, finding := range found {
			if !seen[finding] {
				findings = append(findings, finding)
			}
			seen[finding] = finding.Level == Note || finding.Rule == RuleBoot
		}
	}
	return findings
}

// firstOwnFinding returns where the findings on an expanded Cluster begin that the written one does not have too.
func (c *check) firstOwnFinding() int {
	index := slices.IndexFunc(c.findings, func(finding Finding) bool {
		return finding.Rule == RuleBoot || finding.Rule == RuleWiring || finding.Rule == RuleNetwork
	})
	if index < 0 {
		return len(c.findings)
	}
	return index
}

func expandedObjects(checks []*check) (objects []*manifest.Object, unexpanded []string) {
	replaced := map[*check]bool{}
	for _, c := range checks {
		if class, _ := kinds.ClassOf(c.object); class != "" && c.expansion == nil && c.origin == nil {
			unexpanded = append(unexpanded, c.object.String())
		}
		if c.expansion != nil {
			replaced[c], replaced[c.expansion.class] = true, true
			for _, templates := range c.expansion.templates {
				for _, template := range templates {
					replaced[template] = true
				}
			}
		}
	}
	for _, c := range checks {
		if !replaced[c] {
			objects = append(objects, c.object)
		}
	}
	return objects, unexpanded
}

func uncheckedKinds(checks []*check) []Finding {
	var names, unavailable []string
	for _, c := range checks {
		if len(c.unchecked) > 0 {
			names, unavailable = append(names, c.object.GetKind()), append(unavailable, c.unchecked...)
		}
	}
	if len(unavailable) == 0 {
		return nil
	}
	slices.Sort(names)
	slices.Sort(unavailable)
	unavailable = slices.Compact(unavailable)
	const mostShown = 12
	return []Finding{{Level: Warning, Rule: RuleUnchecked, Message: fmt.Sprintf(
		"the fields of %s were not checked, because their CRDs are not at hand; get them with `lcm provider pull %s`",
		message.List(slices.Compact(names)), strings.Join(unavailable[:min(len(unavailable), mostShown)], " "))}}
}
