package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// prune writes the inventory, and decides on the objects that lcm applied and that the manifest has lost:
//
//	the live object                      Apply                               Upgrade
//	is gone, or is not lcm's any more    is forgotten                        is forgotten
//	was a template, or has a hashed name is superseded, and deleted once the rollout has ended
//	is anything else                     is deleted, unless it is in use     stays
func (p *planner) prune() {
	seen, superseded := map[manifest.Key]bool{}, map[manifest.Key]bool{}
	for _, object := range p.remaining {
		if key := object.Key(); !seen[key] && !p.foreign[key] {
			seen[key] = true
			p.plan.Inventory = append(p.plan.Inventory, state.EntryOf(object))
		}
	}
	var dropped []*manifest.Object
	wasTemplate := p.earlierTemplates()
	for _, entry := range p.earlierEntries() {
		key := entry.Key()
		if seen[key] || key.GroupKind == kinds.Namespace {
			continue
		}
		seen[key] = true
		live := p.getKind(key.WithVersion(""), key.Namespace, key.Name)
		if live == nil {
			// The unfinished run that was to create it may still be at work.
			if entry.UID == "" && p.Attempted != nil {
				entry.Superseded = wasTemplate(key)
				p.plan.Inventory = append(p.plan.Inventory, entry)
			}
			continue
		}
		isReplaced := slices.ContainsFunc(p.predecessors, func(other *manifest.Object) bool { return other.Key() == key })
		isNew := !entry.Superseded && !p.foreign[key] && (isReplaced || wasTemplate(key) || contract.HasHashedName(live))
		if !entry.Owns(live) && !isReplaced {
			p.plan.Kept = append(p.plan.Kept, usage.Verdict{Object: live, Reason: NotOwned})
			continue
		}
		entry.UID, entry.Superseded = live.GetUID(), entry.Superseded || isNew
		p.plan.Inventory, superseded[key] = append(p.plan.Inventory, entry), entry.Superseded
		switch {
		case isNew && (isReplaced || p.Origin != Inferred):
			p.plan.Superseded = append(p.plan.Superseded, entry)
		case !entry.Superseded && !p.foreign[key] && !live.IsDeleting():
			dropped = append(dropped, live)
		}
	}
	p.deleteDropped(dropped, superseded)
	p.checkProtectedGroups()
	for _, kept := range p.plan.Kept {
		p.warnf("the new manifest lacks %s, which stays while %s", kept.Object, kept.Reason)
	}
}

// NotOwned is the reason for which an object stays that is not the one that lcm made.
const NotOwned = "someone else owns it"

func (p *planner) earlierEntries() []state.Entry {
	entries := slices.Clone(p.Inventory)
	for _, object := range p.predecessors {
		entries = append(entries, state.EntryOf(object))
	}
	for _, object := range p.Stored {
		if p.Origin == Inferred && !p.foreign[object.Key()] {
			entries = append(entries, state.EntryOf(object))
		}
	}
	return entries
}

// earlierTemplates returns a function that reports whether an object is a template of an earlier manifest, or its successor.
func (p *planner) earlierTemplates() func(manifest.Key) bool {
	templates := contract.Templates(slices.Concat(p.Stored, p.Attempted))
	return func(key manifest.Key) bool {
		for origin := range templates {
			if origin.GroupKind == key.GroupKind && origin.Namespace == key.Namespace && contract.IsNamedAfter(key.Name, origin.Name) {
				return true
			}
		}
		return false
	}
}

func (p *planner) deleteDropped(dropped []*manifest.Object, superseded map[manifest.Key]bool) {
	if !p.isExact {
		for _, live := range dropped {
			p.warnf("the new manifest lacks %s, which stays; `lcm cluster apply --reuse-values` deletes it", live)
		}
		return
	}
	verdicts, err := p.live.Usage.Judge(p.ctx, usage.Dropped(p.cluster.Key(), dropped, p.remaining, superseded))
	p.err = cmp.Or(p.err, err)
	stage := Cleanup
	if p.creates() {
		// Workers that an unfinished creation has left would get machines with the Cluster.
		stage = Support
	}
	for _, verdict := range verdicts {
		if verdict.Reason != "" {
			p.plan.Kept = append(p.plan.Kept, verdict)
			continue
		}
		p.plan.Steps = append(p.plan.Steps, Step{Action: diff.Delete, Stage: stage, Object: verdict.Object, Live: verdict.Object})
	}
}

// checkProtectedGroups refuses a plan that drops protected workers. Those of a topology cannot stay, and others would lose their
// health check and their inputs.
func (p *planner) checkProtectedGroups() {
	cluster := contract.ClusterIn(p.remaining)
	if p.creates() || cluster == nil {
		return
	}
	inTopology := map[string]bool{}
	for _, list := range contract.WorkerLists {
		for _, entry := range cluster.Maps("spec", "topology", "workers", list) {
			inTopology[manifest.New(entry).Text("name")] = true
		}
	}
	for _, group := range p.live.Cluster.Workers {
		isKept := slices.ContainsFunc(p.plan.Kept, func(kept usage.Verdict) bool { return kept.Object.Key() == group.Key() })
		leavesTopology := contract.FollowsTopology(group) && !inTopology[contract.TopologyName(group)]
		if contract.IsProtected(group) && !group.IsDeleting() && (isKept && p.isExact || leavesTopology) {
			p.plan.Refusals = append(p.plan.Refusals, fmt.Errorf("%s would be deleted, and is %w; remove its annotation %s",
				group, contract.ErrProtected, contract.ProtectionAnnotation))
		}
	}
}
