package contract

import (
	"cmp"
	"fmt"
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
		to := from.after(old, now)
		// The size of an autoscaled group is not in the topology, and changes in the group itself.
		if resized := t.after[group.Group]; resized != nil && live[id] != nil && differ(live[id], resized, "spec.replicas") {
			to = sizeOf(resized)
		}
		changes = append(changes, group.resized(from, to)...)
	}
	return changes
}

// estimate judges a slot by the Cluster and its class alone. group may be nil.
func (t transition) estimate(s slot, cluster, next, group *manifest.Object) Effect {
	old, now := s.entryIn(cluster), s.entryIn(next)
	oldKey, nowKey := ReferenceFor(cluster, ClassRole).Key, ReferenceFor(next, ClassRole).Key
	oldClass, nowClass := t.before[oldKey], t.after[nowKey]
	hasClasses := oldClass != nil && nowClass != nil
	switch movesVersion := differ(cluster, next, "spec.topology.version"); {
	case isManaged(group) && movesVersion:
		return Managed
	case isManaged(group):
		return noEffect
	case movesVersion, differ(old, now, "failureDomain"), isNewlySet(old, now, "rollout.after"),
		hasClasses && t.templatesDiffer(s.templatesIn(oldClass, old), s.templatesIn(nowClass, now)):
		if group != nil && ReplacesOnDelete(group) {
			return OnDelete
		}
		return Replace
	case differ(cluster, next, "spec.topology.variables"), differ(old, now, "class", "variables", "failureDomains"),
		!hasClasses && oldKey != nowKey,
		hasClasses && (differ(oldClass, nowClass, "spec.variables") || !reflect.DeepEqual(s.patchesIn(oldClass, old), s.patchesIn(nowClass, now))):
		return MayReplace
	}
	return noEffect
}

// templatesIn returns the templates that a class has for the slot's entry.
func (s slot) templatesIn(class, entry *manifest.Object) (keys []manifest.Key) {
	prefix := s.list + "/"
	if s != controlPlaneSlot {
		prefix += entry.Text("class") + "/"
	}
	for _, ref := range References(class) {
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
		return !t.contentDiffers(a, b, maxNesting)
	})
}

// patchesIn returns the parts of a class's patches that may reach the slot's entry.
func (s slot) patchesIn(class, entry *manifest.Object) (parts []any) {
	for _, patch := range class.Maps("spec", "patches") {
		if patch["external"] != nil {
			parts = append(parts, patch)
		}
		for _, definition := range manifest.New(patch).Maps("definitions") {
			_, selected := SelectsWorkers(definition, s.list, entry.Text("class"))
			if selected || s == controlPlaneSlot && at(manifest.New(definition), "selector.matchResources.controlPlane") == true {
				parts = append(parts, patch["enabledIf"], definition["jsonPatches"])
			}
		}
	}
	return parts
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
