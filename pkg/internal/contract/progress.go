package contract

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// Replicas counts the machines of some groups.
type Replicas struct{ Ready, Desired, UpToDate int }

// Replicas counts the machines of a control plane or of workers. A nil one has none.
func (c *Cluster) Replicas(groups ...*manifest.Object) (sum Replicas) {
	for _, group := range groups {
		if group == nil {
			continue
		}
		ready, _ := group.Number("status.readyReplicas")
		desired, _ := group.Number("spec.replicas")
		sum.Ready += int(ready)
		sum.Desired += int(desired)
		sum.UpToDate += c.upToDate(group)
	}
	return sum
}

func (c *Cluster) upToDate(group *manifest.Object) int {
	if machines := c.MachinesOf(group); len(machines) > 0 {
		return len(slices.DeleteFunc(machines, func(machine *manifest.Object) bool { return !c.IsNew(machine, group) }))
	}
	versions := group.Maps("status", "versions")
	if group.GroupKind() != kinds.MachinePool || len(versions) == 0 {
		count, _ := group.Number("status.upToDateReplicas", "status.updatedReplicas")
		return int(count)
	}
	// A pool's own counter does not look at versions.
	total := 0
	for _, item := range versions {
		if count, _ := item["replicas"].(int64); c.reaches(manifest.New(item).Text("version"), group) {
			total += int(count)
		}
	}
	return total
}

// IsNew reports whether a machine is made from its group's present spec.
func (c *Cluster) IsNew(machine, group *manifest.Object) bool {
	version := machine.Text("spec", "version")
	isBehind := version != "" && !c.reaches(version, group)
	if isBehind || machine.IsDeleting() || awaitsRestart(machine, group) || machine.Condition("UpToDate").Status == "False" {
		return false
	}
	if template := c.ClonedFrom[machine.GetName()]; template != "" {
		return template == ReferenceFor(group, InfrastructureRole).Key.Name
	}
	if group.GroupKind() != kinds.MachineDeployment {
		return true
	}
	// A MachineDeployment's counters, and its machines' conditions, lag behind its observedGeneration. Their MachineSet cannot.
	return c.SetMatches(machine, group)
}

// SetMatches reports whether a machine's MachineSet is the one that a MachineDeployment's spec gives.
func (c *Cluster) SetMatches(machine, group *manifest.Object) bool {
	return slices.ContainsFunc(c.MachineSets, func(set *manifest.Object) bool {
		return machine.HasOwner(set) && !differ(set, group, MachinePaths...) && !awaitsRestart(set, group)
	})
}

// MachinePaths are where a group of workers says what its machines are made from. A MachineSet must agree with its
// MachineDeployment in them to be the new one.
var MachinePaths = []string{
	"spec.template.spec.version", "spec.template.spec.bootstrap",
	"spec.template.spec.infrastructureRef", "spec.template.spec.failureDomain",
}

// AwaitsDeletion says which outdated machines a group leaves until someone deletes them, or is "".
func (c *Cluster) AwaitsDeletion(group *manifest.Object) string {
	if !ReplacesOnDelete(group) || group.IsStale() {
		return ""
	}
	var outdated []string
	for _, machine := range c.MachinesOf(group) {
		// A machine that is on its way out needs nobody, but holds up the verdict: a group that shrinks may lose the others too.
		if machine.IsDeleting() {
			return ""
		}
		if !c.IsNew(machine, group) {
			outdated = append(outdated, machine.GetName())
		}
	}
	if desired, _ := group.Number("spec.replicas"); len(outdated) == 0 || int64(len(c.MachinesOf(group))) > desired {
		return ""
	}
	return fmt.Sprintf("someone to delete the outdated machines of %s, whose strategy is OnDelete: %s", group, message.List(outdated))
}

// RolloutPending says what a group lacks until it has its number of machines, all new. It is "" for nothing.
func (c *Cluster) RolloutPending(group *manifest.Object) string {
	switch {
	case group.IsDeleting():
		return "the deletion of " + group.String()
	case group.IsStale():
		return "the controller of " + group.String() + " to take up the change"
	}
	if pending := c.AwaitsDeletion(group); pending != "" {
		return pending
	}
	if pending := c.VersionPending(group); pending != "" {
		return pending
	}
	desired, hasCount := group.Number("spec.replicas")
	all, _ := group.Number("status.replicas")
	machines, fresh := int64(len(c.MachinesOf(group))), int64(c.upToDate(group))
	counted, hasCounter := group.Number("status.upToDateReplicas", "status.updatedReplicas")
	if machines > 0 {
		all = machines
	}
	poolLacksVersions := group.GroupKind() == kinds.MachinePool && len(group.Maps("status", "versions")) == 0
	switch {
	case !hasCount:
		return ""
	case machines == 0 && (poolLacksVersions || !hasCounter):
		// Such a group does not say which of its machines are new.
		fresh = all
	case group == c.ControlPlane && hasCounter:
		fresh = min(fresh, counted)
	}
	if fresh == desired && all == desired {
		return ""
	}
	pending := fmt.Sprintf("%s: %d of %s new", group, min(fresh, desired), message.Count(int(desired), "machine"))
	if surplus := all - min(fresh, desired); surplus > 0 {
		pending += fmt.Sprintf(", and %d to be deleted", surplus)
	}
	return pending
}

// VersionPending says whether a control plane or a pool still reports an older version than it is to have.
func (c *Cluster) VersionPending(group *manifest.Object) string {
	running, wanted := cmp.Or(reported(group)...), c.versionFor(group)
	silent := running == "" && (group != c.ControlPlane || c.Initialized())
	if silent || group.GroupKind() == kinds.MachineDeployment || c.reaches(running, group) {
		return ""
	}
	return fmt.Sprintf("%s to reach %s (it is at %s)", group, wanted, cmp.Or(running, "no version yet"))
}

// ReadyPending says which of a group's machines is not ready, or is "".
func (c *Cluster) ReadyPending(group *manifest.Object) string {
	machines := c.MachinesOf(group)
	for _, machine := range machines {
		if ready := machine.Condition("Ready"); ready.Status != "True" && c.IsNew(machine, group) {
			return machine.String() + " to be ready" + ready.Why()
		}
	}
	count, available := c.Replicas(group), group.Condition("Available", "Ready")
	switch {
	case len(machines) == 0 && count.Ready < count.Desired:
		return fmt.Sprintf("%s: %d of %s ready", group, count.Ready, message.Count(count.Desired, "machine"))
	case len(machines) == 0 && group == c.ControlPlane && available.Status == "False":
		return group.String() + " to be available" + available.Why()
	}
	return ""
}

// GroupPending says what a group lacks until its machines are new and ready, or is "".
func (c *Cluster) GroupPending(group *manifest.Object) string {
	rollout, ready := c.RolloutPending(group), c.ReadyPending(group)
	if rollout != "" && ready != "" {
		return rollout + "; " + ready
	}
	return rollout + ready
}

// ReplacementPending says what a group lacks until it has its number of ready machines, outdated or not. It is "" for nothing.
func (c *Cluster) ReplacementPending(group *manifest.Object) string {
	ready := slices.DeleteFunc(c.MachinesOf(group), func(machine *manifest.Object) bool {
		return machine.IsDeleting() || machine.Condition("Ready").Status != "True"
	})
	if desired := c.Replicas(group).Desired; len(ready) < desired {
		return fmt.Sprintf("%s: %d of %s ready", group, len(ready), message.Count(desired, "machine"))
	}
	return ""
}

const topologyReconciled = "TopologyReconciled"

// TopologyIsSeen reports whether core has tried to reconcile the Cluster's latest topology, if it has one.
func (c *Cluster) TopologyIsSeen() bool {
	behind := slices.ContainsFunc(c.Maps("status", "conditions"), func(condition map[string]any) bool {
		observed, has := condition["observedGeneration"].(int64)
		return condition["type"] == topologyReconciled && has && observed < c.GetGeneration()
	})
	return !c.HasTopology() || !behind && !c.IsStale()
}

// TopologyPending says whether core has yet to carry the Cluster's topology to its parts, which look up to date until then.
func (c *Cluster) TopologyPending() string {
	switch reconciled := c.Condition(topologyReconciled); {
	case !c.HasTopology():
	case !c.TopologyIsSeen():
		return "Cluster API to take up the changes to cluster " + c.GetName()
	case reconciled.Status != "True":
		return "the topology of cluster " + c.GetName() + reconciled.Why()
	}
	return ""
}

// HasRolledOut reports whether the present spec has proved itself: no group has an outdated machine left, and each has one with
// a node. Unlike Pending, it is not swayed by a scale, a missing CNI or a machine that has failed since.
func (c *Cluster) HasRolledOut() bool {
	hasRolledOut := func(group *manifest.Object) bool {
		machines := slices.DeleteFunc(c.MachinesOf(group), (*manifest.Object).IsDeleting)
		if len(machines) == 0 {
			return c.GroupPending(group) == ""
		}
		return !group.IsStale() && slices.ContainsFunc(machines, func(machine *manifest.Object) bool { return NodeOf(machine) != "" }) &&
			!slices.ContainsFunc(machines, func(machine *manifest.Object) bool { return !c.IsNew(machine, group) })
	}
	lacksControlPlane := c.ControlPlane == nil && ControlPlaneOf(c.Object).Name != ""
	return c.TopologyPending() == "" && !lacksControlPlane &&
		!slices.ContainsFunc(c.Groups(), func(group *manifest.Object) bool { return !hasRolledOut(group) })
}

// Pending says what the cluster lacks until every machine is new and ready, and the old ones are gone. It is "" for nothing.
func (c *Cluster) Pending() string {
	if pending := c.TopologyPending(); pending != "" {
		return pending
	}
	if c.ControlPlane == nil && c.Text("spec", "controlPlaneRef", "name") != "" {
		return "the control plane of cluster " + c.GetName() + " to exist"
	}
	for _, group := range c.Groups() {
		if pending := c.GroupPending(group); pending != "" {
			return pending
		}
	}
	for _, machine := range c.Machines {
		if machine.IsDeleting() {
			return "the deletion of " + machine.String() + machine.Condition("Deleting").Why()
		}
	}
	// Until an emptied set has counted its machines again, its templates count as used.
	for _, set := range c.MachineSets {
		wanted, _ := set.Number("spec.replicas")
		if left, _ := set.Number("status.replicas"); wanted == 0 && left > 0 {
			return "the last machine of " + set.String() + " to go"
		}
	}
	return ""
}

// Initialized reports whether the cluster's API server has ever answered.
func (c *Cluster) Initialized() bool {
	return c.Condition("ControlPlaneInitialized").Status == "True"
}
