package diagnose

import (
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// eventLife is how long a warning counts. A controller that keeps failing tries again at least every 17 minutes.
const eventLife = 20 * time.Minute

// errorOf returns the error that an object's controller reports, in a failure, a condition or an event.
func (j *judge) errorOf(object *manifest.Object) (_ Finding, isFound bool) {
	finding := Finding{Cause: ProviderError, Object: object, Next: j.correctStep("what the error names")}
	failed, warning := clearest(object, condition.isError), j.lastWarning(object)
	switch {
	case failureOf(object) != "":
		finding.Evidence = failureOf(object)
	case failed.Type != "" && (warning == nil || failed.Message != "" && !strings.HasPrefix(failed.Message, seeLogs)):
		finding.Evidence, finding.Since, finding.grace = failed.String(), failed.since, j.graceOf(failed)
		if strings.HasPrefix(failed.Message, seeLogs) {
			finding.Next = j.logsStep()
		}
		if strings.Contains(failed.Type+failed.Reason, "Bootstrap") {
			finding.Cause, finding.Next = BootstrapFailed, j.bootStep()
		}
	case warning != nil:
		finding.Evidence = "it has the warning " + warning.Text("reason") + manifest.Condition{Message: warning.Text("message")}.Why()
		finding.Since, finding.grace = createdAt(warning), j.quick
	default:
		return Finding{}, false
	}
	return finding, true
}

// graceOf returns how long an error may be one that the next attempt mends.
func (j *judge) graceOf(failed condition) time.Duration {
	switch {
	case failed.severity == "Error", failed.severity == "" && strings.HasSuffix(failed.Reason, "Failed"):
		return 0
	case failingReason.MatchString(failed.Reason), alarm.MatchString(failed.Type):
		return j.quick
	}
	// Only its message sounds like an error, as that of a probe does until a machine is up.
	return j.slow / 5
}

// lastWarning returns an object's latest Warning event, or nil if it is old or the object has got further since.
func (j *judge) lastWarning(object *manifest.Object) (last *manifest.Object) {
	from := j.now.Add(-eventLife)
	for _, c := range conditionsOf(object) {
		if c.Status == "True" && !alarm.MatchString(c.Type) && !activity.MatchString(c.Type) {
			from = latest(from, c.since)
		}
	}
	for _, event := range j.events {
		if event.Text("type") == "Warning" && isAbout(event, object) && !lastSeen(event).Before(from) {
			last, from = event, lastSeen(event)
		}
	}
	return last
}

// judgeError finds what keeps the controller of an object that is not sound from its work. A reported error has the cause
// given, unless it tells a better one itself.
func (j *judge) judgeError(object *manifest.Object, cause Cause) bool {
	if contract.IsPaused(object) {
		return true
	}
	finding, hasError := j.errorOf(object)
	switch {
	case !hasError:
		return j.judgeMentions(object, j.quick) || j.judgeUptake(object)
	case j.judgeMentions(object, 0):
		return true
	case finding.Cause == ProviderError:
		finding.Cause = cause
	}
	return j.report(finding)
}

// lacks says what an object without an error is still waiting for.
func lacks(object *manifest.Object, otherwise string) string {
	if unmet := clearest(object, condition.isUnmet); unmet.Type != "" {
		return unmet.String()
	}
	return otherwise
}

// judgeService judges what a provider makes apart from machines: a network, a managed control plane or a pool. A cloud
// takes longer for those than for a machine.
func (j *judge) judgeService(object *manifest.Object) bool {
	if isSound(object) {
		return false
	}
	return j.judgeError(object, ProviderError) || j.report(Finding{
		Cause: NotProvisioned, Object: object, Evidence: lacks(object, "its provider has not made it ready"), Next: j.providerStep(),
		Since: j.movedAt(object), grace: 2 * j.slow,
	})
}

// part returns the object with a key. If that cannot be read, it returns the owner with only the condition that mirrors it.
func (j *judge) part(key manifest.Key, owner *manifest.Object, mirrors ...string) *manifest.Object {
	if object := j.index[key]; object != nil {
		return object
	}
	standIn := owner.Copy()
	standIn.Put(map[string]any{"ready": owner.Condition(mirrors...).Status == "True" || key.Name == ""}, "status")
	for _, fields := range owner.Maps("status", "conditions") {
		if slices.Contains(mirrors, manifest.New(fields).Text("type")) {
			standIn.Put([]any{fields}, "status", "conditions")
		}
	}
	return standIn
}

// judgeInfrastructure judges the cluster's own. That of a managed cluster only mirrors its control plane.
func (j *judge) judgeInfrastructure() bool {
	infrastructure, controlPlane := j.part(contract.InfrastructureOf(j.cluster()), j.cluster(), "InfrastructureReady"), j.live.ControlPlane
	if isSound(infrastructure) {
		return false
	}
	_, hasError := j.errorOf(infrastructure)
	if contract.IsManaged(controlPlane) && !isSound(controlPlane) && !hasError && len(conditionsOf(infrastructure)) == 0 {
		if j.judgeMentions(infrastructure, j.quick) || len(conditionsOf(controlPlane)) > 0 {
			return j.judgeService(controlPlane)
		}
	}
	return j.judgeService(infrastructure)
}

// movedAt returns the last sign of progress of an object: its creation, a condition that came true, or a new machine.
func (j *judge) movedAt(object *manifest.Object) time.Time {
	at := createdAt(object)
	for _, c := range conditionsOf(object) {
		if c.Status == "True" {
			at = latest(at, c.since)
		}
	}
	for _, machine := range j.live.Machines {
		if object == j.cluster() || slices.Contains(j.live.Groups(), object) && contract.BelongsTo(machine, object) {
			at = latest(at, createdAt(machine), conditionOf(machine, "Ready").since)
		}
	}
	return at
}
