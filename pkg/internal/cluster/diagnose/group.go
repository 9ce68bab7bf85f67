package diagnose

import (
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// judgeControlPlane judges the control plane and its machines. With isWaiting, the cluster's infrastructure is not ready.
func (j *judge) judgeControlPlane(isWaiting bool) (found bool) {
	controlPlane := j.live.ControlPlane
	if j.isUnreachable() {
		probe := conditionOf(j.cluster(), "RemoteConnectionProbe")
		found = j.report(Finding{
			Cause: Unreachable, Object: j.cluster(), Evidence: probe.String(), Next: endpointStep, Since: probe.since, grace: j.quick,
		})
	}
	switch {
	case controlPlane == nil:
		return found
	case contract.IsManaged(controlPlane) && !isSound(controlPlane):
		if _, hasError := j.errorOf(controlPlane); isWaiting && !hasError {
			return true
		}
		return j.judgeService(controlPlane)
	}
	return j.judgeGroup(controlPlane, isWaiting || found) || found
}

// judgeGroup judges a group's machines, and the group itself if they explain nothing and it does not wait for an earlier part.
func (j *judge) judgeGroup(group *manifest.Object, isWaiting bool) bool {
	if group.IsDeleting() {
		return true
	}
	found := j.judgeReferences(group) || contract.IsPaused(group)
	machines := j.live.MachinesOf(group)
	for _, machine := range machines {
		if group == j.live.ControlPlane {
			found = j.judgeMember(machine) || found
		} else {
			found = j.judgeMachine(machine) || found
		}
	}
	if found || isWaiting {
		return found
	}
	pending := j.live.GroupPending(group)
	switch {
	case group == j.live.ControlPlane && j.judgeEtcd(group):
		return true
	case pending == "" && !isUntouched(group):
		return false
	case j.judgeUptake(group), j.judgePool(group):
		return true
	case j.live.AwaitsDeletion(group) != "":
		return j.report(Finding{Cause: RolloutStalled, Object: group, Evidence: "it waits for " + pending, Next: j.deleteOutdatedStep()})
	}
	return j.judgeScaling(group, pending)
}

// judgeMember judges a machine of the control plane, which changes nothing while one of its machines is not healthy.
func (j *judge) judgeMember(machine *manifest.Object) bool {
	controlPlane := j.live.ControlPlane
	isOutdated := !machine.IsDeleting() && !j.live.IsNew(machine, controlPlane)
	if isOutdated && !hasNode(machine) {
		// Its own trouble may have been corrected, and it is to be replaced even if it boots.
		j.judgeMachine(machine)
		if own := len(j.found) - 1; own >= 0 && j.found[own].IsOf(machine) {
			finding := &j.found[own]
			finding.Evidence = "it is outdated and never had a node, and " + controlPlane.String() + " waits for it; " + finding.Evidence
			finding.Cause, finding.Object, finding.Next = ControlPlaneBlocked, machine, j.unblockStep(machine)
			finding.grace = min(finding.grace, j.quick)
		}
		return true
	}
	if j.judgeMachine(machine) {
		return true
	}
	unhealthy := clearest(machine, func(c condition) bool {
		return c.isUnmet() && (c.Type == "EtcdMemberHealthy" || strings.HasSuffix(c.Type, "PodHealthy") || c.Type == "AgentHealthy")
	})
	if unhealthy.Type == "" || j.isUnreachable() {
		return false
	}
	finding := Finding{
		Cause: ControlPlaneBlocked, Object: machine, Evidence: unhealthy.String(), Next: j.replaceStep("repair that component", machine),
		Since: unhealthy.since, grace: j.quick,
	}
	// The components of a new machine are starting, and one machine's start can keep the others from being inspected.
	if unhealthy.Status != "False" || j.now.Sub(createdAt(machine)) < j.slow {
		finding.grace = j.slow / 2
	}
	return j.report(finding)
}

// judgeEtcd finds what is wrong with etcd as a whole, such as a member without a machine.
func (j *judge) judgeEtcd(controlPlane *manifest.Object) bool {
	etcd := conditionOf(controlPlane, "EtcdClusterHealthy")
	return etcd.Status == "False" && j.report(Finding{
		Cause: ControlPlaneBlocked, Object: controlPlane, Evidence: etcd.String(), Next: etcdStep,
		Since: latest(etcd.since, j.movedAt(controlPlane)), grace: j.quick,
	})
}

// judgePool judges the two objects from which a pool's provider makes its machines.
func (j *judge) judgePool(pool *manifest.Object) bool {
	if pool.GroupKind() != kinds.MachinePool {
		return false
	}
	config := j.index[contract.ReferenceFor(pool, contract.BootstrapRole).Key]
	if config != nil && !isSound(config) && j.judgeError(config, BootstrapFailed) {
		return true
	}
	infrastructure := j.index[contract.ReferenceFor(pool, contract.InfrastructureRole).Key]
	if infrastructure != nil && j.judgeService(infrastructure) {
		return true
	}
	instances, _ := manifest.Path{"spec", "providerIDList"}.In(pool.Object).([]any)
	return len(pool.Maps("status", "nodeRefs")) < len(instances) && j.report(Finding{
		Cause: NodeNotJoined, Object: pool, Evidence: "it has instances for which no node has joined", Next: j.joinStep(),
		Since: writtenAt(pool), grace: j.slow,
	})
}

// judgeScaling judges a group that lacks something although its machines are sound.
func (j *judge) judgeScaling(group *manifest.Object, pending string) bool {
	scalers := slices.DeleteFunc(slices.Clone(j.live.MachineSets), func(set *manifest.Object) bool { return !set.HasOwner(group) })
	scalers = append(scalers, group)
	finding := Finding{
		Cause: RolloutStalled, Object: group, Evidence: "it waits for " + pending, Next: j.logsStep(),
		Since: latest(writtenAt(group), j.movedAt(group)), grace: j.slow,
	}
	if len(j.live.MachinesOf(group)) == 0 {
		finding.grace = 2 * j.slow
	}
	for _, scaler := range scalers {
		// The contract has no reason for a failed preflight check, only these words.
		blocked := clearest(scaler, func(c condition) bool {
			return strings.Contains(c.Message, "is blocked because") || c.Reason == "PreflightCheckFailed"
		})
		if blocked.Type != "" {
			finding.Object, finding.Evidence, finding.Next, finding.grace = scaler, blocked.String(), j.preflightStep(), j.slow/2
			if group == j.live.ControlPlane {
				finding.Cause = ControlPlaneBlocked
			}
			return j.report(finding)
		}
		if failure, hasError := j.errorOf(scaler); hasError {
			// A group's conditions also fail while core cannot yet inspect a new machine.
			failure.Since, failure.grace = latest(failure.Since, j.movedAt(group)), j.quick
			if group == j.live.ControlPlane && strings.Contains(failure.Evidence, "preflight") {
				failure.Cause, failure.Next, failure.grace = ControlPlaneBlocked, j.preflightStep(), j.slow/2
			}
			return j.report(failure)
		}
	}
	return j.report(finding)
}
