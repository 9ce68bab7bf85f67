package diagnose

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// judgeDeletions judges each object that is being deleted and does not wait for the deletion of another.
func (j *judge) judgeDeletions() {
	deleting := slices.DeleteFunc(slices.Clone(j.objects), func(object *manifest.Object) bool { return !object.IsDeleting() })
	for _, object := range deleting {
		waitsFor := func(other *manifest.Object) bool {
			// A control plane also waits for the workers of a cluster that is being deleted.
			isWorker := object == j.live.ControlPlane && other.GroupKind().Group == kinds.CoreGroup && other != j.cluster()
			return other != object && (object == j.cluster() || isWorker || other.HasOwner(object) || contract.BelongsTo(other, object))
		}
		if !slices.ContainsFunc(deleting, waitsFor) && !contract.IsPaused(object) && !j.judgeDrain(object) {
			j.judgeFinalizers(object)
		}
	}
}

func (j *judge) judgeDrain(machine *manifest.Object) bool {
	drain := conditionOf(machine, "Deleting")
	if drain.Type == "" {
		drain = conditionOf(machine, "DrainingSucceeded")
	}
	if machine.GroupKind() != kinds.Machine || !strings.HasPrefix(drain.Reason, "Draining") {
		return false
	}
	finding := Finding{
		Cause: DrainBlocked, Object: machine, Evidence: "its node is being drained" + drain.Why(), Next: j.drainStep(machine),
		Since: machine.GetDeletionTimestamp().UTC(), grace: j.slow,
	}
	// The eviction's own words are all that tells a budget from a pod that is slow to end.
	if strings.Contains(drain.Message, "disruption budget") {
		finding.Next, finding.grace = budgetStep, j.quick
	}
	return j.report(finding)
}

func (j *judge) judgeFinalizers(object *manifest.Object) {
	finalizers := object.GetFinalizers()
	finding := Finding{
		Cause: DeletionHeld, Object: object, Next: finalizerStep(object), Since: object.GetDeletionTimestamp().UTC(), grace: j.slow,
		Evidence: "its deletion waits for the finalizer " + message.List(finalizers),
	}
	hooks := slices.DeleteFunc(slices.Sorted(maps.Keys(object.GetAnnotations())), func(name string) bool {
		return !strings.Contains(name, ".delete.hook.machine."+kinds.CoreGroup+"/")
	})
	stage := conditionOf(object, "Deleting")
	switch {
	case !slices.ContainsFunc(finalizers, func(name string) bool { return isOwnFinalizer(name, object) }):
		// Its own controller is done with it.
		finding.grace = j.quick
	case len(hooks) > 0 && strings.HasSuffix(stage.Reason, "Hook"):
		finding.Evidence, finding.Next = "its deletion waits for the hook "+message.List(hooks), hookStep
	case object.GroupKind().Group != kinds.CoreGroup && j.judgeDeletionError(object):
		return
	case stage.Status == "True":
		finding.Evidence += stage.Why()
	}
	j.report(finding)
}

func isOwnFinalizer(name string, object *manifest.Object) bool {
	return strings.Contains(name, kinds.CoreGroup) || strings.Contains(name, object.GroupKind().Group)
}

// judgeDeletionError finds why a provider cannot delete something. An error from before the deletion says nothing of that.
func (j *judge) judgeDeletionError(object *manifest.Object) bool {
	if j.judgeMentions(object, j.quick) {
		return true
	}
	failure, hasError := j.errorOf(object)
	return hasError && !failure.Since.Before(object.GetDeletionTimestamp().Time) && j.report(failure)
}
