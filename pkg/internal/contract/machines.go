package contract

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A State is a set of objects: a manifest, or what a server holds before or after a change.
type State struct {
	Objects []*manifest.Object
	// Made has, for each Cluster whose topology can be expanded exactly, the objects that core makes from it.
	Made map[manifest.Key][]*manifest.Object
}

// A TemplateRule says what becomes of a template that changes and keeps its name.
type TemplateRule bool

// The rules.
const (
	// KeepNames leaves it so. Cluster API then replaces no machine for it.
	KeepNames TemplateRule = false
	// Rename gives it a successor, as lcm does when it applies a manifest or hashes its templates.
	Rename TemplateRule = true
)

// Machines returns what going from one state to another does to machines. It is the only answer to that question.
func Machines(before, after State, rule TemplateRule) (changes []MachineChange) {
	t := transition{before: manifest.NewIndex(before.Objects), after: manifest.NewIndex(after.Objects), rule: rule}
	// clusterOf has the Cluster of each control plane, and live the groups that core has made from a topology.
	clusterOf, live := map[manifest.Key]manifest.Key{}, map[groupID]*manifest.Object{}
	for _, object := range before.Objects {
		switch {
		case object.GroupKind() == kinds.Cluster:
			clusterOf[ControlPlaneOf(object)] = object.Key()
		case FollowsTopology(object) && IsWorkers(object.GroupKind()):
			live[groupID{clusterKey(object), slotOf(object)}] = object
		}
	}
	for _, object := range before.Objects {
		key := object.Key()
		cluster, isControlPlane := clusterOf[key]
		switch class, _ := kinds.ClassOf(object); {
		case t.before[key] != object, FollowsTopology(object) && class == "":
		case class != "":
			live[groupID{key, controlPlaneSlot}] = t.before[ControlPlaneOf(object)]
			changes = append(changes, t.topology(object, live, before.Made[key], after.Made[key])...)
		case isControlPlane, strings.HasSuffix(key.Kind, "ControlPlane"):
			changes = append(changes, t.plain(object, cluster)...)
		case IsWorkers(key.GroupKind), key.GroupKind == kinds.MachineSet, key.GroupKind == kinds.Machine:
			changes = append(changes, t.plain(object, clusterKey(object))...)
		}
	}
	return changes
}

func clusterKey(part *manifest.Object) manifest.Key {
	return manifest.Key{GroupKind: kinds.Cluster, Namespace: part.GetNamespace(), Name: ClusterName(part)}
}

type transition struct {
	before, after manifest.Index
	rule          TemplateRule
}

// plain compares a group that no topology shapes.
func (t transition) plain(old *manifest.Object, cluster manifest.Key) []MachineChange {
	now := t.after[old.Key()]
	if t.before[cluster] != nil && t.after[cluster] == nil {
		now = nil
	}
	group := MachineChange{Group: old.Key(), Pool: PoolOf(old), id: groupID{Key: old.Key()}, autoscaled: IsAutoscaled(old)}
	from := sizeOf(old)
	if now == nil {
		return group.deleted(from, old)
	}
	group.Effect, group.KeepsImage = t.effect(old, now)
	return group.resized(from, from.after(old, now))
}

// A size is a number of machines, if that is known.
type size struct {
	count   int64
	isKnown bool
}

// sizeOf reads a group, or an entry of a topology.
func sizeOf(group *manifest.Object) size {
	if group.GroupKind() == kinds.Machine {
		return size{1, true}
	}
	count, isKnown := group.Number("spec.replicas", "replicas")
	return size{count, isKnown}
}

// after returns the size that a group of this size gets. Core's webhooks answer a count that is taken out:
// they keep it within the autoscaler's limits if both are set, and else reset it to 1.
func (s size) after(old, now *manifest.Object) size {
	switch given := sizeOf(now); {
	case given.isKnown:
		return given
	case !sizeOf(old).isKnown:
		return s
	case LimitsOf(now).IsSet, isSizedByProvider(now):
		return size{LimitsOf(now).Clamp(s.count), true}
	}
	return size{1, true}
}

// deleted returns the deletion of a whole group. A managed control plane has no machines to lose.
func (m MachineChange) deleted(from size, group *manifest.Object) []MachineChange {
	if from.isKnown && from.count == 0 || IsManaged(group) {
		return nil
	}
	m.Effect, m.Count = Delete, int(from.count)
	return []MachineChange{m}
}

// IsManaged reports whether a group, which may be nil, is a control plane without machines.
func IsManaged(group *manifest.Object) bool {
	return group != nil && group.GroupKind().Group != kinds.CoreGroup && !hasMachines(group)
}

// resized returns m for the machines that stay, and the deletion of the others.
func (m MachineChange) resized(from, to size) (changes []MachineChange) {
	if !from.isKnown && to.isKnown && to.count == 0 {
		m.Effect, m.KeepsImage = Delete, false
		return []MachineChange{m}
	}
	staying := from.count
	if to.isKnown {
		staying = min(staying, to.count)
	}
	switch {
	case m.Effect == Managed:
		changes = append(changes, m)
	case m.Effect != noEffect && (staying > 0 || !from.isKnown):
		m.Count = int(staying)
		changes = append(changes, m)
	}
	if staying < from.count {
		m.Effect, m.Count, m.KeepsImage = Delete, int(from.count-staying), false
		changes = append(changes, m)
	}
	return changes
}

// effect compares two forms of a group, and says too whether a control plane's version moves without its infrastructure.
func (t transition) effect(old, now *manifest.Object) (effect Effect, keepsImage bool) {
	switch kind := old.GroupKind(); {
	case IsWorkers(kind):
		effect = workersEffect(old, now)
	case kind.Group == kinds.CoreGroup:
		// A MachineSet and a Machine never replace a machine for a change.
		return noEffect, false
	case !hasMachines(old):
		return managedEffect(old, now), false
	default:
		effect = controlPlaneEffect(old, now)
		infrastructure := ReferenceFor(now, InfrastructureRole)
		keepsImage = differ(old, now, "spec.version") && t.after[infrastructure.Key] != nil &&
			!t.contentDiffers(infrastructure.In(old).Key, infrastructure.Key, maxNesting)
	}
	for _, ref := range slices.Concat(References(old), References(now)) {
		effect = max(effect, t.referenceEffect(ref.In(old), ref.In(now)))
	}
	return underStrategy(effect, ReplacesOnDelete(old), ReplacesOnDelete(now)), keepsImage
}

// underStrategy returns what becomes of an effect on a group that had, or gets, the strategy OnDelete.
func underStrategy(effect Effect, wasOnDelete, isOnDelete bool) Effect {
	switch {
	case isOnDelete && effect == Replace:
		return OnDelete
	case wasOnDelete && !isOnDelete:
		// The machines that earlier changes outdated, with no consent asked, are replaced now.
		return max(effect, MayReplace)
	}
	return effect
}

func workersEffect(old, now *manifest.Object) Effect {
	switch {
	case differ(old, now, "spec.template.spec.version", "spec.template.spec.failureDomain", "spec.template.spec.bootstrap.dataSecretName"),
		isNewlySet(old, now, RestartPaths...):
		return Replace
	case differ(old, now, "spec.failureDomains"):
		return MayReplace
	}
	return noEffect
}

// inPlace lists the fields of a control plane's spec that reach its machines without replacing them, or that are judged apart.
var inPlace = []string{
	"replicas", "rollout", "rolloutStrategy", "rolloutAfter", "rolloutBefore", "remediation", "remediationStrategy", "machineNaming",
	"machineNamingStrategy", "machineTemplate", "infrastructureRef", "infrastructureTemplate", "controlPlaneEndpoint",
	"nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout",
	"kubeadmConfigSpec.clusterConfiguration.dns", "kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint",
	"kubeadmConfigSpec.clusterConfiguration.apiServer.timeoutForControlPlane", "kubeadmConfigSpec.joinConfiguration.discovery",
	"kubeadmConfigSpec.initConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
	"kubeadmConfigSpec.joinConfiguration.timeouts.controlPlaneComponentHealthCheckSeconds",
}

func controlPlaneEffect(old, now *manifest.Object) Effect {
	switch {
	// Fields move between API versions, and only a cluster can convert them.
	case old.GetAPIVersion() != now.GetAPIVersion() && !differ(old, now, "spec.version") &&
		!reflect.DeepEqual(withoutInPlace(old), withoutInPlace(now)):
		return MayReplace
	case !reflect.DeepEqual(withoutInPlace(old), withoutInPlace(now)), isNewlySet(old, now, RestartPaths...):
		return Replace
	case isNewlySet(old, now, "spec.rollout.before", "spec.rolloutBefore"):
		// That depends on when the machines' certificates expire.
		return MayReplace
	}
	return noEffect
}

// withoutInPlace returns a control plane's spec without those fields, and without the maps that are empty but for them.
func withoutInPlace(controlPlane *manifest.Object) map[string]any {
	spec, _ := controlPlane.Copy().Object["spec"].(map[string]any)
	for _, dotted := range inPlace {
		path := manifest.Path(strings.Split(dotted, "."))
		unstructured.RemoveNestedField(spec, path...)
		for path = path[:len(path)-1]; len(path) > 0; path = path[:len(path)-1] {
			if fields, isMap := path.In(spec).(map[string]any); isMap && len(fields) == 0 {
				unstructured.RemoveNestedField(spec, path...)
			}
		}
	}
	return spec
}

// managedEffect finds a new version, which a service may keep in a field of its own, such as controlPlaneVersion.
func managedEffect(old, now *manifest.Object) Effect {
	spec, _ := now.Object["spec"].(map[string]any)
	for name := range spec {
		if (name == "version" || strings.HasSuffix(name, "Version")) && differ(old, now, "spec."+name) {
			return Managed
		}
	}
	return noEffect
}

func (t transition) referenceEffect(old, now Reference) Effect {
	switch {
	case old.Key != now.Key:
		return Replace
	case !t.contentDiffers(old.Key, now.Key, maxNesting):
		return noEffect
	case now.Rotates && t.rule == Rename:
		return Replace
	case kinds.IsTemplate(now.Key.Kind):
		return noEffect
	}
	// It is a pool's own object, and changes in place.
	return MayReplace
}

// maxNesting bounds a chain of templates that name each other.
const maxNesting = 4

// contentDiffers compares two templates, and those that they name. One that a state lacks counts as unchanged.
func (t transition) contentDiffers(oldKey, nowKey manifest.Key, depth int) bool {
	old, now := t.before[oldKey], t.after[nowKey]
	if old == nil || now == nil || depth == 0 {
		return false
	}
	return differ(old, now, "spec") || t.rule == Rename && slices.ContainsFunc(Nested(now, t.after), func(ref Reference) bool {
		return t.contentDiffers(ref.Key, ref.Key, depth-1)
	})
}

func at(object *manifest.Object, dotted string) any {
	return manifest.Path(strings.Split(dotted, ".")).In(cmp.Or(object, new(manifest.Object)).Object)
}

// differ reports whether two objects differ at one of some dotted paths.
func differ(a, b *manifest.Object, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return !reflect.DeepEqual(at(a, path), at(b, path)) })
}

// isNewlySet reports whether one of some fields gets a value that it did not have. Taking it out does nothing.
func isNewlySet(old, now *manifest.Object, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return at(now, path) != nil && differ(old, now, path) })
}
