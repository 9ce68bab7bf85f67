package contract

import (
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// NodeOf names a machine's node. It is "" until the node has joined, and stays when the node fails.
func NodeOf(machine *manifest.Object) string { return machine.Text("status", "nodeRef", "name") }

// IsProvisioned reports whether a machine's provider has made a host for it.
func IsProvisioned(machine *manifest.Object) bool {
	return machine.Text("spec", "providerID") != "" || len(machine.Maps("status", "addresses")) > 0
}

// JoinTime is how long a machine with a host and no node is taken to be on its way.
const JoinTime = 5 * time.Minute

// MayBeJoining reports whether a machine without a node could become a member of etcd at any moment.
func MayBeJoining(machine *manifest.Object) bool {
	return IsProvisioned(machine) && time.Since(machine.GetCreationTimestamp().Time) < JoinTime
}

func (c *Cluster) controlPlaneMachines() []*manifest.Object {
	if c.ControlPlane == nil {
		return nil
	}
	return c.MachinesOf(c.ControlPlane)
}

// NeverStarted reports whether no machine of the cluster has ever had a host. The status alone cannot tell that, since a
// move or a restore empties it.
func (c *Cluster) NeverStarted() bool {
	hasStarted := func(machine *manifest.Object) bool { return IsProvisioned(machine) || NodeOf(machine) != "" }
	return len(c.controlPlaneMachines()) > 0 && !c.Initialized() && !slices.ContainsFunc(c.Machines, hasStarted)
}

// Unjoined returns the control plane's machines that have never had a node. The control plane changes nothing while it has one.
func (c *Cluster) Unjoined() []*manifest.Object {
	return slices.DeleteFunc(c.controlPlaneMachines(), func(machine *manifest.Object) bool {
		return NodeOf(machine) != "" || machine.IsDeleting() || machine.Condition("Ready").Status == "True"
	})
}

// CheckQuorum refuses the deletion of a machine without which the control plane would stop. A majority of etcd's present
// members must stay healthy, since not every control plane removes a member before its host.
//
// unjoinedMayVote says that a machine without a node may be a member all the same, as when its node lacks a provider ID.
func (c *Cluster) CheckQuorum(machine *manifest.Object, unjoinedMayVote bool) error {
	if c.ControlPlane == nil || !BelongsTo(machine, c.ControlPlane) {
		return nil
	}
	members, healthyOthers := 0, 0
	for _, other := range c.controlPlaneMachines() {
		if NodeOf(other) != "" || unjoinedMayVote {
			members++
		}
		if other.GetName() != machine.GetName() && isHealthyMember(other) {
			healthyOthers++
		}
	}
	othersStarted := slices.ContainsFunc(c.Machines, func(other *manifest.Object) bool {
		return other.GetName() != machine.GetName() && (IsProvisioned(other) || NodeOf(other) != "")
	})
	needed := members/2 + 1
	switch isUnjoined := NodeOf(machine) == ""; {
	case isUnjoined && !c.Initialized() && !othersStarted:
		// The cluster holds nothing yet.
		return nil
	case isUnjoined && !unjoinedMayVote && members > 0:
		return nil
	case at(c.ControlPlane, "spec.kubeadmConfigSpec.clusterConfiguration.etcd.external") != nil:
		needed = 1
	}
	if healthyOthers >= needed {
		return nil
	}
	return fmt.Errorf("deleting %s could cost etcd its quorum: the control plane would be left with %s, and needs %d",
		machine, message.Count(healthyOthers, "healthy machine"), needed)
}

func isHealthyMember(machine *manifest.Object) bool {
	return NodeOf(machine) != "" && !machine.IsDeleting() &&
		machine.Condition("EtcdMemberHealthy", "NodeHealthy", "NodeReady", "Ready").Status == "True"
}
