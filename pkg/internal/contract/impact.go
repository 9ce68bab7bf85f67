package contract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// An Effect is what a change does to the machines of a group.
type Effect int

// The effects, from the mildest.
const (
	noEffect Effect = iota
	// OnDelete makes the machines outdated. Each is replaced only when someone deletes it.
	OnDelete
	// Managed leaves a new version of the control plane to its service, which has no machines in Cluster API.
	Managed
	// MayReplace leaves the decision to a class's external patches, or to the provider of a pool.
	MayReplace
	Replace
	Delete
)

func (e Effect) String() string {
	return [...]string{"none", "on-delete", "managed", "may-replace", "replace", "delete"}[e]
}

// A MachineChange is one effect on a control plane or on a group of workers. A group that shrinks while
// its machines change has two: some are deleted, and the rest replaced.
type MachineChange struct {
	Group  manifest.Key
	Effect Effect
	// Count is 0 if the number of machines is not known.
	Count int
	// Pool is as PoolOf returns it.
	Pool string
	// KeepsImage says that a control plane gets a new version, and its machines the same infrastructure as before.
	KeepsImage bool

	// id names the group in the same way whether it is live, or made offline from a topology.
	id         groupID
	autoscaled bool
}

// A groupID has the key of a group or, with a slot, that of its Cluster.
type groupID struct {
	manifest.Key
	slot
}

// Machines returns "2 machines", or "its machines" if their number is not known.
func (m MachineChange) Machines() string {
	if m.Count == 0 {
		return "its machines"
	}
	return message.Count(m.Count, "machine")
}

// Outcome says what would happen to the group, such as "2 machines would be replaced".
func (m MachineChange) Outcome() string {
	if m.Effect == Managed {
		return "its service would upgrade it"
	}
	return m.Machines() + map[Effect]string{
		OnDelete: " would be outdated, and replaced only when deleted", MayReplace: " would possibly be replaced",
		Replace: " would be replaced", Delete: " would be deleted",
	}[m.Effect]
}

// allows reports whether consent to m is consent to other.
func (m MachineChange) allows(other MachineChange) bool {
	sameKind := (m.Effect == Delete) == (other.Effect == Delete) && m.Effect != OnDelete
	// Consent to replace an autoscaled group holds for whatever size it then has.
	anySize := m.Count == 0 || m.autoscaled && m.Effect != Delete
	// A count of 0 is an unknown one, which may be larger.
	return m.id == other.id && sameKind && (anySize || other.Count > 0 && other.Count <= m.Count)
}

// An Impact is all that a change destroys.
type Impact struct {
	Machines []MachineChange
	Deleted  []manifest.Key
	// Removed are the objects, and the Helm releases, that are deleted from the workload cluster.
	Removed []manifest.Key
}

// Beyond returns the part of an impact that another does not cover. Outdating a machine destroys nothing, so it is never part of that.
func (i Impact) Beyond(allowed Impact) Impact {
	return Impact{
		Machines: slices.DeleteFunc(slices.Clone(i.Machines), func(change MachineChange) bool {
			isAllowed := slices.ContainsFunc(allowed.Machines, func(other MachineChange) bool { return other.allows(change) })
			return isAllowed || change.Effect == OnDelete
		}),
		Deleted: slices.DeleteFunc(slices.Clone(i.Deleted), func(key manifest.Key) bool { return slices.Contains(allowed.Deleted, key) }),
		Removed: slices.DeleteFunc(slices.Clone(i.Removed), func(key manifest.Key) bool { return slices.Contains(allowed.Removed, key) }),
	}
}

// With returns both impacts.
func (i Impact) With(other Impact) Impact {
	return Impact{
		Machines: slices.Concat(i.Machines, other.Machines),
		Deleted:  slices.Concat(i.Deleted, other.Deleted), Removed: slices.Concat(i.Removed, other.Removed),
	}
}

// IsEmpty reports whether nothing is destroyed.
func (i Impact) IsEmpty() bool {
	destroys := func(change MachineChange) bool { return change.Effect != OnDelete }
	return len(i.Deleted)+len(i.Removed) == 0 && !slices.ContainsFunc(i.Machines, destroys)
}

// String says what is destroyed, as in "replaces 3 machines of KubeadmControlPlane/demo and deletes ConfigMap/note".
func (i Impact) String() string {
	var parts []string
	for _, effect := range []Effect{Managed, Replace, MayReplace, Delete} {
		var groups []string
		for _, change := range i.Machines {
			switch {
			case change.Effect != effect:
			case effect == Managed:
				groups = append(groups, change.Group.String())
			case change.Count == 0:
				groups = append(groups, "the machines of "+change.Group.String())
			default:
				groups = append(groups, fmt.Sprintf("%s of %s", change.Machines(), change.Group))
			}
		}
		if effect == Delete {
			for _, key := range i.Deleted {
				groups = append(groups, key.String())
			}
		}
		if len(groups) > 0 {
			verb := map[Effect]string{Managed: "upgrades", Replace: "replaces", MayReplace: "may replace", Delete: "deletes"}[effect]
			parts = append(parts, verb+" "+message.List(groups))
		}
	}
	var removed []string
	for _, key := range i.Removed {
		removed = append(removed, key.String())
	}
	if len(removed) > 0 {
		parts = append(parts, "deletes "+message.List(removed)+" from the cluster")
	}
	return strings.Join(parts, ", and ")
}

// DeletionImpact returns what the controllers delete with a cluster.
func (c *Cluster) DeletionImpact() Impact {
	groups := append([]*manifest.Object{c.Object}, c.Groups()...)
	return Impact{Machines: Machines(State{Objects: groups}, State{}, KeepNames), Deleted: []manifest.Key{c.Key()}}
}
