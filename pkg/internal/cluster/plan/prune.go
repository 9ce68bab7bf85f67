package plan

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// prune decides on the objects that lcm applied and that the manifest has lost, and writes the inventory.
func (p *planner) prune() {
	seen := map[manifest.Key]bool{}
	for _, object := range p.remaining {
		if key := object.Key(); !seen[key] && !p.Partial[key] {
			seen[key] = true
			p.plan.Inventory = append(p.plan.Inventory, EntryOf(object))
		}
	}
	var left []*manifest.Object
	for _, entry := range p.earlierEntries() {
		key := entry.Key()
		if seen[key] {
			continue
		}
		seen[key] = true
		live := p.getKind(key.WithVersion(""), key.Namespace, key.Name)
		if live == nil || key.GroupKind == kinds.Namespace {
			continue
		}
		replaced := slices.ContainsFunc(p.predecessors, func(other *manifest.Object) bool { return other.Key() == key })
		switch {
		case entry.Superseded, p.Partial[key]:
		case replaced || isTemplate(key.Kind):
			entry.Superseded = true
			if replaced || !p.Inferred {
				p.plan.Superseded = append(p.plan.Superseded, entry)
			}
		default:
			left = append(left, live)
		}
		p.plan.Inventory = append(p.plan.Inventory, entry)
	}
	for _, live := range left {
		p.leave(live, left)
	}
}

func (p *planner) earlierEntries() []Entry {
	entries := slices.Clone(p.Inventory)
	for _, object := range p.predecessors {
		entries = append(entries, EntryOf(object))
	}
	if p.Inferred {
		for _, object := range p.Stored {
			if !p.Partial[object.Key()] {
				entries = append(entries, EntryOf(object))
			}
		}
	}
	return entries
}

// leave decides on one of the objects that left the manifest.
func (p *planner) leave(live *manifest.Object, left []*manifest.Object) {
	leaving := byKey(left)
	stays := func(object *manifest.Object) bool {
		return leaving[object.Key()] == nil && Mentions(object, live.Key())
	}
	switch {
	case live.IsDeleting():
	case !p.Exact:
		p.warnf("the new manifest lacks %s, which stays; `lcm cluster apply --reuse-values` deletes it", live)
	case len(p.users(live)) > 0:
		p.warnf("the new manifest lacks %s, which stays while %s uses it", live, message.List(p.users(live)))
	case slices.ContainsFunc(p.remaining, stays) || slices.ContainsFunc(p.foreignWorkers(), stays):
		p.warnf("the new manifest lacks %s, which stays while the cluster uses it", live)
	default:
		p.plan.Steps = append(p.plan.Steps, Step{Action: Delete, Stage: Cleanup, Object: live, Live: live})
	}
}

// foreignWorkers returns the live workers that the manifest lacks.
func (p *planner) foreignWorkers() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(p.live.Workers), func(worker *manifest.Object) bool { return p.desired[worker.Key()] != nil })
}
