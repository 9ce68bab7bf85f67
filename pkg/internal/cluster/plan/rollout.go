package plan

import (
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// An Effect is what a plan does to the machines of a group.
type Effect int

// The effects, from the mildest.
const (
	none Effect = iota
	// MayReplace leaves the decision to a class's patches, or to the provider of a pool.
	MayReplace
	Replace
	Remove
)

func (e Effect) String() string { return [...]string{"none", "may-replace", "replace", "delete"}[e] }

// A Rollout is a plan's effect on a control plane or a group of workers.
type Rollout struct {
	Group    *manifest.Object
	Effect   Effect
	Machines int
}

// inPlace lists the fields of a control plane that reach its machines without replacing them.
var inPlace = []string{
	"metadata", "spec.replicas", "spec.rollout.strategy", "spec.rolloutStrategy", "spec.remediation", "spec.remediationStrategy",
	"spec.machineNaming", "spec.machineNamingStrategy", "spec.machineTemplate.metadata", "spec.machineTemplate.spec.deletion",
	"spec.machineTemplate.spec.readinessGates", "spec.machineTemplate.spec.taints", "spec.machineTemplate.readinessGates",
	"spec.machineTemplate.nodeDrainTimeout", "spec.machineTemplate.nodeVolumeDetachTimeout", "spec.machineTemplate.nodeDeletionTimeout",
}

// replacing lists the fields of workers that replace their machines.
var replacing = []string{
	"spec.template.spec.version", "spec.template.spec.bootstrap", "spec.template.spec.infrastructureRef",
	"spec.template.spec.failureDomain", "spec.rollout.after", "spec.rolloutAfter",
}

func (p *planner) findRollouts() {
	for _, group := range append([]*manifest.Object{p.live.ControlPlane}, p.live.Workers...) {
		if group == nil {
			continue
		}
		effect := none
		for _, step := range p.plan.Steps {
			effect = max(effect, p.effectOn(group, step))
		}
		if machines, counted := group.Number("spec.replicas"); effect != none && (machines > 0 || !counted) {
			p.plan.Rollouts = append(p.plan.Rollouts, Rollout{Group: group, Effect: effect, Machines: int(machines)})
		}
	}
}

func (p *planner) effectOn(group *manifest.Object, step Step) Effect {
	key := step.Object.Key()
	_, inTopology := group.GetLabels()[TopologyOwnedLabel]
	switch {
	case key == group.Key() && step.Action == Delete:
		return Remove
	case key == group.Key() && step.replacesMachines():
		return Replace
	case step.Action == Update && !step.OnlyTouches("metadata") && slices.Contains(Templates(group), key):
		return MayReplace
	case inTopology && key.GroupKind == kinds.Cluster && step.Action == Update:
		return p.topologyEffect(group, step)
	case inTopology && key.GroupKind == kinds.ClusterClass && step.Action != Adopt && step.Action != Delete:
		return p.classEffect(group, step)
	}
	return none
}

// TopologyOwnedLabel marks the objects that core makes from a topology.
const TopologyOwnedLabel = "topology." + kinds.CoreGroup + "/owned"

// TopologyName returns the name of the topology's entry from which core made a group of workers, or "".
func TopologyName(group *manifest.Object) string {
	if group.GroupKind() == kinds.MachinePool {
		return group.GetLabels()["topology."+kinds.CoreGroup+"/pool-name"]
	}
	return group.GetLabels()["topology."+kinds.CoreGroup+"/deployment-name"]
}

// topologyEntry returns the list and the entry that a group has in a Cluster's topology. The entry may be nil.
func topologyEntry(cluster, group *manifest.Object) (list string, entry map[string]any) {
	list = "machineDeployments"
	switch {
	case !IsWorkers(group.GroupKind()):
		entry, _ = manifest.Path{"spec", "topology", "controlPlane"}.In(cluster.Object).(map[string]any)
		return "controlPlane", entry
	case group.GroupKind() == kinds.MachinePool:
		list = "machinePools"
	}
	for _, entry := range cluster.Maps("spec", "topology", "workers", list) {
		if entry["name"] == TopologyName(group) {
			return list, entry
		}
	}
	return list, nil
}

func (p *planner) topologyEffect(group *manifest.Object, step Step) Effect {
	_, before := topologyEntry(step.Live, group)
	_, after := topologyEntry(step.Object, group)
	rotated := slices.ContainsFunc(p.plan.Steps, func(other Step) bool {
		return other.Action == Rotate && other.Object.GroupKind() == kinds.ClusterClass
	})
	switch {
	case before != nil && after == nil && IsWorkers(group.GroupKind()):
		return Remove
	case step.Touches("spec.topology.version"), !same(before["failureDomain"], after["failureDomain"]):
		return Replace
	case step.Touches("spec.topology.variables"), !same(before["class"], after["class"]), !same(before["variables"], after["variables"]),
		step.Touches("spec.topology.classRef", "spec.topology.class") && !rotated:
		return MayReplace
	}
	return none
}

func (p *planner) classEffect(group *manifest.Object, step Step) Effect {
	if step.Live == nil {
		return none
	}
	prefix, entry := topologyEntry(p.cluster, group)
	if IsWorkers(group.GroupKind()) {
		prefix += "/" + manifest.New(entry).Text("class")
	}
	for _, ref := range references(step.Object) {
		if strings.HasPrefix(ref.role, prefix+"/") && ref.key != referenceFor(step.Live, ref.role).key {
			return Replace
		}
	}
	if step.Touches("spec.patches", "spec.variables") {
		return MayReplace
	}
	return none
}

// replacesMachines reports whether a step on a control plane or on a group of workers replaces its machines.
func (s Step) replacesMachines() bool {
	if IsWorkers(s.Object.GroupKind()) {
		return s.ReplacesWorkers()
	}
	return !s.OnlyTouches(inPlace...)
}

// ReplacesWorkers reports whether a step on a group of workers replaces its machines.
func (s Step) ReplacesWorkers() bool { return s.Touches(replacing...) }

// Touches reports whether the step changes something at or below one of some dotted paths.
func (s Step) Touches(paths ...string) bool {
	return slices.ContainsFunc(s.Changes, func(change Change) bool { return within(change.Path, paths...) })
}

// OnlyTouches reports whether the step changes nothing outside some dotted paths.
func (s Step) OnlyTouches(paths ...string) bool {
	return !slices.ContainsFunc(s.Changes, func(change Change) bool { return !within(change.Path, paths...) })
}
