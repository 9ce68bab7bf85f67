package contract

import (
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Cluster is a live Cluster with the objects that hold its size and version.
type Cluster struct {
	*manifest.Object
	// ControlPlane is nil where the Cluster names none, or it does not exist yet.
	ControlPlane *manifest.Object
	// Workers are its MachineDeployments and MachinePools.
	Workers               []*manifest.Object
	MachineSets, Machines []*manifest.Object
	// ClonedFrom has the template of each machine in Unjudged, by the machine's name.
	ClonedFrom map[string]string
}

// HasTopology reports whether a ClusterClass shapes the cluster. Its parts then follow the Cluster.
func (c *Cluster) HasTopology() bool {
	class, _ := kinds.ClassOf(c.Object)
	return class != ""
}

// Groups returns the control plane, if there is one, and the workers.
func (c *Cluster) Groups() []*manifest.Object {
	if c.ControlPlane == nil {
		return c.Workers
	}
	return append([]*manifest.Object{c.ControlPlane}, c.Workers...)
}

// OwnWorkers returns the workers that do not follow a topology.
func (c *Cluster) OwnWorkers() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(c.Workers), FollowsTopology)
}

// Paused returns the Cluster and those of its groups that are paused.
func (c *Cluster) Paused() []*manifest.Object {
	objects := append([]*manifest.Object{c.Object}, c.Groups()...)
	return slices.DeleteFunc(objects, func(object *manifest.Object) bool { return !IsPaused(object) })
}

// MachinesOf returns the machines of one of its groups.
func (c *Cluster) MachinesOf(group *manifest.Object) []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(c.Machines), func(machine *manifest.Object) bool { return !BelongsTo(machine, group) })
}

// GroupOf returns the group of one of its machines, or nil.
func (c *Cluster) GroupOf(machine *manifest.Object) *manifest.Object {
	for _, group := range c.Groups() {
		if BelongsTo(machine, group) {
			return group
		}
	}
	return nil
}

// BelongsTo reports whether a machine is one of a group's.
func BelongsTo(machine, group *manifest.Object) bool {
	deployment := machine.Text("metadata", "labels", kinds.CoreGroup+"/deployment-name")
	return machine.HasOwner(group) || group.GroupKind() == kinds.MachineDeployment && deployment == group.GetName()
}

// Unjudged returns the control plane's machines of which it does not say whether they are up to date. Only the
// template from which their infrastructure was cloned tells that.
func (c *Cluster) Unjudged() []*manifest.Object {
	if c.ControlPlane == nil {
		return nil
	}
	return slices.DeleteFunc(c.MachinesOf(c.ControlPlane), func(machine *manifest.Object) bool {
		return slices.Contains([]string{"True", "False"}, machine.Condition("UpToDate").Status)
	})
}

// ProviderIDs returns those of all its machines, by which their nodes know them.
func (c *Cluster) ProviderIDs() map[string]bool {
	ids := map[string]bool{}
	for _, machine := range c.Machines {
		ids[machine.Text("spec", "providerID")] = true
	}
	for _, pool := range c.Workers {
		list, _ := at(pool, "spec.providerIDList").([]any)
		for _, id := range list {
			text, _ := id.(string)
			ids[text] = true
		}
	}
	delete(ids, "")
	return ids
}
