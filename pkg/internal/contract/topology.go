package contract

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A slot is the place of a group in a topology.
type slot struct{ list, name string }

var controlPlaneSlot = slot{list: controlPlaneList}

func slotOf(group *manifest.Object) slot {
	switch group.GroupKind() {
	case kinds.MachineDeployment:
		return slot{deploymentList, TopologyName(group)}
	case kinds.MachinePool:
		return slot{poolList, TopologyName(group)}
	}
	return controlPlaneSlot
}

func slotsOf(cluster *manifest.Object) []slot {
	slots := []slot{controlPlaneSlot}
	for _, list := range WorkerLists {
		for _, entry := range cluster.Maps("spec", "topology", "workers", list) {
			slots = append(slots, slot{list, manifest.New(entry).Text("name")})
		}
	}
	return slots
}

// entryIn returns the slot's part of a Cluster's topology, or nil. The Cluster may be nil.
func (s slot) entryIn(cluster *manifest.Object) *manifest.Object {
	if cluster == nil {
		return nil
	}
	if s == controlPlaneSlot {
		fields, _ := at(cluster, "spec.topology.controlPlane").(map[string]any)
		return manifest.New(fields)
	}
	for _, entry := range cluster.Maps("spec", "topology", "workers", s.list) {
		if entry["name"] == s.name {
			return manifest.New(entry)
		}
	}
	return nil
}

// madeGroups returns the groups among the objects of one expanded topology.
func madeGroups(made []*manifest.Object) map[slot]*manifest.Object {
	groups, cluster := map[slot]*manifest.Object{}, ClusterIn(made)
	for _, object := range made {
		if IsWorkers(object.GroupKind()) || object.Key() == ControlPlaneOf(cluster) {
			groups[slotOf(object)] = object
		}
	}
	return groups
}

// standIn names a group that neither a server nor an expansion has named.
func (s slot) standIn(cluster *manifest.Object) manifest.Key {
	key := manifest.Key{GroupKind: kinds.MachineDeployment, Namespace: cluster.GetNamespace(), Name: cluster.GetName() + "-" + s.name}
	switch s.list {
	case controlPlaneList:
		key.Group, key.Kind, key.Name = kinds.ControlPlaneGroup, "ControlPlane", cluster.GetName()
	case poolList:
		key.GroupKind = kinds.MachinePool
	}
	return key
}

// topology compares the groups of a Cluster with a class. With both expansions the answer is exact, and else an estimate.
func (t transition) topology(
	cluster *manifest.Object, live map[groupID]*manifest.Object, madeBefore, madeAfter []*manifest.Object,
) (changes []MachineChange) {
	next := t.after[cluster.Key()]
	// Core gives each changed template of a topology a new name itself.
	made := transition{before: manifest.NewIndex(madeBefore), after: manifest.NewIndex(madeAfter), rule: Rename}
	if t.rule == Rename {
		// It does not copy the templates that those name. Their successors change the class's templates, and so the copies.
		made.before, made.after = overlaid(t.before, made.before), overlaid(t.after, made.after)
	}
	groupsBefore, groupsAfter := madeGroups(madeBefore), madeGroups(madeAfter)
	for _, s := range slotsOf(cluster) {
		id, old, now := groupID{cluster.Key(), s}, s.entryIn(cluster), s.entryIn(next)
		group := MachineChange{Group: s.standIn(cluster), Pool: PoolOf(old), id: id, autoscaled: IsAutoscaled(old)}
		object, from := cmp.Or(live[id], groupsBefore[s]), sizeOf(old)
		if object != nil {
			group.Group, from = object.Key(), cmp.Or(from, sizeOf(object))
		}
		if now == nil {
			changes = append(changes, group.deleted(from, object)...)
			continue
		}
		if groupsBefore[s] != nil && groupsAfter[s] != nil {
			group.Effect, group.KeepsImage = made.effect(groupsBefore[s], groupsAfter[s])
		} else {
			group.Effect = t.estimate(s, cluster, next, object)
		}
		// A restart, too, changes the group itself.
		if restarted := t.after[group.Group]; restarted != nil && live[id] != nil && isNewlySet(live[id], restarted, RestartPaths...) {
			group.Effect = Replace
		}
		to := from.after(old, now)
		// The size of an autoscaled group is not in the topology, and changes in the group itself.
		if resized := t.after[group.Group]; resized != nil && live[id] != nil && differ(live[id], resized, "spec.replicas") {
			to = sizeOf(resized)
		}
		changes = append(changes, group.resized(from, to)...)
	}
	return changes
}

func overlaid(base, top manifest.Index) manifest.Index {
	both := maps.Clone(base)
	maps.Copy(both, top)
	return both
}

// A part is a slot in one state: its entry in the topology, and the Cluster's class, which may be nil.
type part struct {
	slot
	entry, class *manifest.Object
}

// estimate judges a slot by the Cluster and its class alone. group may be nil.
func (t transition) estimate(s slot, cluster, next, group *manifest.Object) Effect {
	oldKey, nowKey := ReferenceFor(cluster, ClassRole).Key, ReferenceFor(next, ClassRole).Key
	old, now := part{s, s.entryIn(cluster), t.before[oldKey]}, part{s, s.entryIn(next), t.after[nowKey]}
	if old.class == nil || now.class == nil {
		// A class on one side only would look like a change of all that it says.
		old.class, now.class = nil, nil
	}
	managed, effect := IsManaged(group) || group == nil && old.isManaged(), noEffect
	switch movesVersion := differ(cluster, next, "spec.topology.version"); {
	case managed && movesVersion:
		return Managed
	case managed:
		return noEffect
	case movesVersion, old.setting("failureDomain") != now.setting("failureDomain"), isNewlySet(old.entry, now.entry, "rollout.after"),
		t.templatesDiffer(old.templates(), now.templates()):
		effect = Replace
	case differ(cluster, next, "spec.topology.variables"), differ(old.entry, now.entry, "class", "variables", "failureDomains"),
		old.class == nil && oldKey != nowKey, differ(old.class, now.class, "spec.variables"),
		differ(old.definition(), now.definition(), "failureDomains"), !reflect.DeepEqual(old.patches(), now.patches()):
		effect = MayReplace
	}
	wasOnDelete := old.strategy() == onDeleteStrategy || ReplacesOnDelete(group)
	return underStrategy(effect, wasOnDelete, now.strategy() == onDeleteStrategy || wasOnDelete && now.strategy() == old.strategy())
}

// isManaged reports whether the part is a control plane for which the class has no machines.
func (p part) isManaged() bool {
	return p.slot == controlPlaneSlot && p.class != nil && ReferenceFor(p.class, controlPlaneMachinesRole).Key.Name == ""
}

// definition returns the class of workers that the entry names. It is empty if there is none.
func (p part) definition() *manifest.Object {
	for _, fields := range cmp.Or(p.class, new(manifest.Object)).Maps("spec", "workers", p.list) {
		if fields["class"] == p.entry.Text("class") {
			return manifest.New(fields)
		}
	}
	return new(manifest.Object)
}

// setting returns a text of the entry or, as its default, of its class of workers.
func (p part) setting(path ...string) string {
	return cmp.Or(p.entry.Text(path...), p.definition().Text(path...))
}

func (p part) strategy() string {
	return cmp.Or(p.setting("rollout", "strategy", "type"), p.setting("strategy", "type"))
}

// templates returns those that the class has for the entry.
func (p part) templates() (keys []manifest.Key) {
	prefix := p.list + "/"
	if p.slot != controlPlaneSlot {
		prefix += p.entry.Text("class") + "/"
	}
	for _, ref := range References(p.class) {
		if strings.HasPrefix(ref.Role, prefix) {
			keys = append(keys, ref.Key)
		}
	}
	return keys
}

// templatesDiffer compares by content, since core copies a class's templates. Where a state lacks one, its name must do.
func (t transition) templatesDiffer(old, now []manifest.Key) bool {
	return !slices.EqualFunc(old, now, func(a, b manifest.Key) bool {
		if t.before[a] == nil || t.after[b] == nil {
			return a == b
		}
		return a.GroupKind == b.GroupKind && !t.contentDiffers(a, b, maxNesting)
	})
}

// patches returns what may reach the entry of the class's patches.
func (p part) patches() (found []any) {
	for _, patch := range cmp.Or(p.class, new(manifest.Object)).Maps("spec", "patches") {
		if patch["external"] != nil {
			found = append(found, patch)
		}
		for _, definition := range manifest.New(patch).Maps("definitions") {
			_, selected := SelectsWorkers(definition, p.list, p.entry.Text("class"))
			if selected || p.slot == controlPlaneSlot && at(manifest.New(definition), "selector.matchResources.controlPlane") == true {
				found = append(found, patch["enabledIf"], at(manifest.New(definition), "selector.kind"), definition["jsonPatches"])
			}
		}
	}
	return found
}

// SelectsWorkers reports whether a patch's definition is for a class of workers in one of the WorkerLists, and returns
// the path of its list of names.
func SelectsWorkers(definition map[string]any, list, class string) (manifest.Path, bool) {
	path := manifest.Path{"selector", "matchResources", strings.TrimSuffix(list, "s") + "Class", "names"}
	names, _ := path.In(definition).([]any)
	return path, slices.ContainsFunc(names, func(name any) bool {
		pattern := fmt.Sprint(name)
		return pattern == class || strings.HasPrefix(pattern, "*") && strings.HasSuffix(class, pattern[1:]) ||
			strings.HasSuffix(pattern, "*") && strings.HasPrefix(class, strings.TrimSuffix(pattern, "*"))
	})
}
