package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// bootSteps are the conditions of either contract that come true as a machine comes up, in that order.
var bootSteps = []string{"BootstrapConfigReady", "BootstrapReady", "InfrastructureReady", "NodeReady", "NodeHealthy"}

// nextStep returns the first of them that a machine lacks, or an empty one.
func nextStep(machine *manifest.Object) manifest.Condition {
	for _, name := range bootSteps {
		if step := machine.Condition(name); step.Status != "" && step.Status != "True" {
			return step
		}
	}
	return manifest.Condition{}
}

// WhyUninitialized says in brackets what a cluster's first machine lacks. It needs no Facts, so a wait can ask it each time.
func WhyUninitialized(cluster *contract.Cluster) string {
	for _, machine := range cluster.Machines {
		if step := nextStep(machine); step.Type != "" && cluster.ControlPlane != nil && contract.BelongsTo(machine, cluster.ControlPlane) {
			return manifest.Condition{Message: machine.String() + ": " + step.Type + ": " + cmp.Or(step.Message, step.Reason)}.Why()
		}
	}
	return cluster.Condition("ControlPlaneInitialized").Why()
}

// LacksNetwork reports whether a machine's conditions pass on its kubelet's reason for having no network.
func LacksNetwork(machine *manifest.Object) bool {
	return slices.ContainsFunc(conditionsOf(machine), func(c condition) bool {
		return strings.Contains(c.Message, "NetworkPluginNotReady")
	})
}

func hasNode(machine *manifest.Object) bool { return contract.NodeOf(machine) != "" }

func hasBootstrapData(machine *manifest.Object) bool {
	return bootstrapOf(machine).Name == "" || machine.Text("spec", "bootstrap", "dataSecretName") != ""
}

func (j *judge) isOfControlPlane(machine *manifest.Object) bool {
	_, isLabelled := machine.GetLabels()[kinds.CoreGroup+"/control-plane"]
	return isLabelled || j.live.ControlPlane != nil && contract.BelongsTo(machine, j.live.ControlPlane)
}

// judgeMachine follows a machine through its steps. Deletions and pauses are judged elsewhere, and count as found.
func (j *judge) judgeMachine(machine *manifest.Object) bool {
	switch {
	case machine.IsDeleting(), contract.IsPaused(machine):
		return true
	case hasNode(machine):
		return j.judgeNode(machine)
	case j.judgeReferences(machine), j.judgeUptake(machine):
		return true
	case !hasBootstrapData(machine):
		return j.judgeBootstrapData(machine)
	}
	return j.judgeBoot(machine)
}

func (j *judge) judgeBootstrapData(machine *manifest.Object) bool {
	config := j.part(bootstrapOf(machine), machine, "BootstrapConfigReady", "BootstrapReady")
	isFirst := j.isOfControlPlane(machine) && !slices.ContainsFunc(j.live.Machines, func(other *manifest.Object) bool {
		return j.isOfControlPlane(other) && hasBootstrapData(other)
	})
	initialized := conditionOf(j.cluster(), "ControlPlaneInitialized")
	if initialized.Status != "True" && !isFirst {
		return false
	}
	return j.judgeError(config, BootstrapFailed) || j.report(Finding{
		Cause: BootstrapFailed, Object: config, Next: j.logsStep(), Since: latest(createdAt(machine), initialized.since), grace: j.slow,
		Evidence: "there is no bootstrap data yet: " + lacks(config, "its provider gives no reason"),
	})
}

// judgeBoot judges a machine that has its bootstrap data and no node.
func (j *judge) judgeBoot(machine *manifest.Object) bool {
	infrastructure := j.part(contract.InfrastructureOf(machine), machine, "InfrastructureReady")
	since := latest(createdAt(machine), conditionOf(machine, "BootstrapConfigReady", "BootstrapReady").since)
	unmet := clearest(infrastructure, condition.isUnmet)
	// A provider may call a machine provisioned only once it has a node.
	isUp := isSound(infrastructure) || unmet.Type == "" && conditionOf(infrastructure, "Ready").Status == "True"
	if isUp && failureOf(infrastructure)+failureOf(machine) == "" {
		return j.isUnreachable() || j.report(Finding{
			Cause: NodeNotJoined, Object: machine, Evidence: "its infrastructure is up, and no node has joined with its provider ID",
			Next: j.joinStep(), Since: latest(since, j.movedAt(infrastructure)), grace: j.slow,
		})
	}
	if j.judgeError(infrastructure, ProviderError) || failureOf(machine) != "" && j.judgeError(machine, ProviderError) {
		return true
	}
	// Machines use the credentials of the cluster's infrastructure, which may go on looking ready without them.
	if shared := j.index[contract.InfrastructureOf(j.cluster())]; shared != nil && j.judgeMentions(shared, j.quick) {
		return true
	}
	finding := Finding{
		Cause: NotProvisioned, Object: infrastructure, Next: j.providerStep(), Since: since, grace: j.slow,
		Evidence: "the machine has not booted: " + lacks(infrastructure, "its provider gives no reason"),
	}
	if strings.HasPrefix(unmet.Type, "Bootstrap") && !unmet.isWaiting() {
		finding.Cause, finding.Next, finding.Evidence = BootstrapFailed, j.bootStep(), "its bootstrap has not ended: "+unmet.String()
	}
	return j.report(finding)
}

// judgeNode judges a machine that has had a node.
func (j *judge) judgeNode(machine *manifest.Object) bool {
	infrastructure := j.index[contract.InfrastructureOf(machine)]
	if infrastructure != nil && !isSound(infrastructure) && j.judgeError(infrastructure, ProviderError) {
		return true
	}
	if infrastructure == nil && j.judgeReferences(machine) {
		return true
	}
	health := conditionOf(machine, "NodeReady")
	if !health.isUnmet() {
		health = conditionOf(machine, "NodeHealthy")
	}
	switch {
	case !health.isUnmet():
		return false
	case j.isUnreachable():
		return true
	case LacksNetwork(machine):
		return j.reportNoCNI(machine, health)
	}
	return j.report(Finding{
		Cause: NodeUnhealthy, Object: machine, Evidence: health.String(), Next: j.replaceStep("repair the node", machine),
		Since: health.since, grace: j.slow / 2,
	})
}

// reportNoCNI gives a CNI time to start on a new node, unless nothing suggests that the cluster has one.
func (j *judge) reportNoCNI(machine *manifest.Object, health condition) bool {
	finding := Finding{
		Cause: NoCNI, Object: machine, Evidence: "its node is not ready, since no CNI runs on it (NetworkPluginNotReady)",
		Next: j.cniStep(), Since: latest(health.since, conditionOf(machine, "InfrastructureReady").since), grace: j.quick,
	}
	hasNetwork := func(other *manifest.Object) bool {
		return conditionOf(other, "NodeReady", "NodeHealthy").Status == "True"
	}
	if slices.ContainsFunc(j.live.Machines, hasNetwork) || slices.ContainsFunc(j.objects, isAddon) {
		finding.Next, finding.grace = j.cniPodsStep(), j.slow/2
	}
	return j.report(finding)
}

// isUnreachable reports whether core has lost an API server that it had reached, and so knows nothing of the nodes.
func (j *judge) isUnreachable() bool {
	hasNodes := func(group *manifest.Object) bool { return len(group.Maps("status", "nodeRefs")) > 0 }
	return conditionOf(j.cluster(), "RemoteConnectionProbe").Status == "False" &&
		(slices.ContainsFunc(j.live.Machines, hasNode) || slices.ContainsFunc(j.live.Workers, hasNodes))
}
