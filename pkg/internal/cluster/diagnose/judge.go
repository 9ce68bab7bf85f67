package diagnose

import (
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// StuckAfter is how long a machine may take for one step by default. It is also a health check's default for a new node.
const StuckAfter = 10 * time.Minute

// A judge goes down from the Cluster, in the order in which its parts come up. It does not judge a part that only waits
// for an earlier one, so a symptom is not reported even while its cause still counts as in progress.
type judge struct {
	*Facts
	live  contract.Cluster
	index manifest.Index
	// slow is the grace for work, such as a boot, and quick that for what a controller does or retries within seconds.
	slow, quick time.Duration
	found       []Finding
}

// Judge returns the causes. What has not yet lasted for long enough, by the measure of stuckAfter, is in progress.
func (f *Facts) Judge(stuckAfter time.Duration) Diagnosis {
	j := &judge{Facts: f, index: manifest.NewIndex(f.objects), slow: stuckAfter, quick: stuckAfter / 20}
	j.assemble()
	j.judgeCluster()
	var stuck, inProgress []Finding
	for _, finding := range j.found {
		finding.Evidence = f.redact(finding.Evidence)
		if finding.grace > 0 && f.now.Sub(finding.Since) < finding.grace {
			inProgress = append(inProgress, finding)
		} else {
			stuck = append(stuck, finding)
		}
	}
	if f.unfinished != nil {
		finding := Finding{
			Cause: UnfinishedChange, Object: f.cluster(), Evidence: "a change by lcm was cut short, or is still running",
			Next: j.finishStep(), Since: writtenAt(f.unfinished),
		}
		if len(stuck) == 0 && (len(inProgress) > 0 || f.now.Sub(finding.Since) < j.quick) {
			inProgress = append(inProgress, finding)
		} else {
			stuck = append(stuck, finding)
		}
	}
	return Diagnosis{Findings: ranked(stuck), InProgress: ranked(inProgress), Skipped: slices.Sorted(slices.Values(f.skipped))}
}

func (j *judge) assemble() {
	j.live = contract.Cluster{Object: j.cluster(), ControlPlane: j.index[contract.ControlPlaneOf(j.cluster())]}
	for _, object := range j.objects {
		switch kind := object.GroupKind(); {
		case contract.IsWorkers(kind):
			j.live.Workers = append(j.live.Workers, object)
		case kind == kinds.MachineSet:
			j.live.MachineSets = append(j.live.MachineSets, object)
		case kind == kinds.Machine:
			j.live.Machines = append(j.live.Machines, object)
		}
	}
	j.live.ClonedFrom = map[string]string{}
	for _, machine := range j.live.Unjudged() {
		if infrastructure := j.index[contract.InfrastructureOf(machine)]; infrastructure != nil {
			j.live.ClonedFrom[machine.GetName()] = infrastructure.GetAnnotations()[contract.ClonedFromAnnotation]
		}
	}
}

// report adds a finding. It returns true, as does each method of a judge that has found something.
func (j *judge) report(finding Finding) bool {
	j.found = append(j.found, finding)
	return true
}

func (j *judge) judgeCluster() {
	j.judgePauses()
	j.judgeControllers()
	// The status of a paused cluster's parts is out of date.
	if contract.IsPaused(j.cluster()) {
		return
	}
	j.judgeDeletions()
	if j.cluster().IsDeleting() {
		return
	}
	if j.judgeReferences(j.cluster()) || j.judgeUptake(j.cluster()) {
		return
	}
	j.judgeTopology()
	isWaiting := j.judgeInfrastructure()
	isWaiting = j.judgeControlPlane(isWaiting) || isWaiting
	j.judgeAddons()
	for _, group := range j.live.Workers {
		j.judgeGroup(group, isWaiting)
	}
	for _, machine := range j.live.Machines {
		if j.live.GroupOf(machine) == nil {
			j.judgeMachine(machine)
		}
	}
	if len(j.found) == 0 {
		j.judgeRest()
	}
}

func (j *judge) judgePauses() {
	for _, object := range j.objects {
		if !contract.IsPaused(object) || kinds.IsTemplate(object.GetKind()) {
			continue
		}
		evidence := "it is paused, so its controller changes nothing"
		if object.IsDeleting() {
			evidence += "; someone has deleted it, and resuming carries that out"
		}
		j.report(Finding{Cause: Paused, Object: object, Evidence: evidence, Next: j.resumeStep(object)})
		if object == j.cluster() {
			return
		}
	}
}

func (j *judge) judgeTopology() {
	class := j.index[contract.ReferenceFor(j.cluster(), contract.ClassRole).Key]
	if class != nil && j.judgeReferences(class) {
		return
	}
	reconciled := conditionOf(j.cluster(), "TopologyReconciled")
	if !reconciled.isUnmet() {
		return
	}
	finding := Finding{
		Cause: TopologyFailed, Object: j.cluster(), Evidence: reconciled.String(),
		Next: j.correctStep("the Cluster's variables or its class"), Since: reconciled.since, grace: j.quick,
	}
	switch {
	case reconciled.Reason == "ClusterClassNotReconciled":
		if class != nil && clearest(class, condition.isError).Type != "" {
			finding.Object, finding.Evidence = class, clearest(class, condition.isError).String()
		}
		j.report(finding)
	case failingReason.MatchString(reconciled.Reason):
		j.report(finding)
	}
}

// judgeRest finds a cluster that lacks something for which none of its parts has a reason, such as one that a hook holds.
func (j *judge) judgeRest() {
	if pending := j.live.TopologyPending(); pending != "" {
		j.report(Finding{
			Cause: RolloutStalled, Object: j.cluster(), Evidence: "it waits for " + pending, Next: j.logsStep(),
			Since: latest(writtenAt(j.cluster()), j.movedAt(j.cluster())), grace: j.slow,
		})
	}
}
