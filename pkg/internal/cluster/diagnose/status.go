package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A condition is one of either contract.
type condition struct {
	manifest.Condition
	severity   string
	since      time.Time
	generation int64
}

// conditionLists are where an object has conditions: its own contract's, and those of the other.
var conditionLists = []manifest.Path{
	{"status", "conditions"}, {"status", "v1beta2", "conditions"}, {"status", "deprecated", "v1beta1", "conditions"},
}

var (
	// activity matches the types of conditions that say what goes on, and are False on a sound object.
	activity = regexp.MustCompile(`^(Paused|Deleting|Scaling(Up|Down)|RollingOut|Remediating)$|(Creating|Updating|Upgrading|Reconciling)$`)
	// alarm matches the types of those that are True on an object in trouble.
	alarm = regexp.MustCompile(`(Failed|Failure|Error|Degraded|Stalled)$`)
	// failingReason and failingText match the words in which providers tell an error from a wait.
	failingReason = regexp.MustCompile(`Fail|Error|Invalid|Denied|Unauthorized|Forbidden|Exceeded|Insufficient|Unsupported`)
	failingText   = regexp.MustCompile(`(?i)\b(failed|error|unable|cannot|invalid|denied|unauthorized|forbidden|exceeded|not running)\b`)
)

// seeLogs is all that Cluster API's own controllers say of an error in a condition of v1beta2.
const seeLogs = "Please check controller logs"

func conditionsOf(object *manifest.Object) (all []condition) {
	for _, path := range conditionLists {
		for _, fields := range object.Maps(path...) {
			item := manifest.New(fields)
			generation, _ := item.Number("observedGeneration")
			all = append(all, condition{
				Condition: manifest.Condition{
					Type: item.Text("type"), Status: item.Text("status"), Reason: item.Text("reason"), Message: item.Text("message"),
				},
				severity: item.Text("severity"), since: timeAt(item, "lastTransitionTime"), generation: generation,
			})
		}
	}
	return all
}

// conditionOf returns the first of some conditions that an object has, or an empty one.
func conditionOf(object *manifest.Object, types ...string) condition {
	all := conditionsOf(object)
	for _, wanted := range types {
		if i := slices.IndexFunc(all, func(c condition) bool { return c.Type == wanted }); i >= 0 {
			return all[i]
		}
	}
	return condition{}
}

func (c condition) isUnmet() bool {
	switch {
	case alarm.MatchString(c.Type):
		return c.Status == "True"
	case activity.MatchString(c.Type):
		return c.Status == "Unknown" && failingReason.MatchString(c.Reason)
	}
	return c.Status != "" && c.Status != "True"
}

// isWaiting also goes by the message, since core's reason for a node that is yet to come is InspectionFailed.
func (c condition) isWaiting() bool {
	return strings.HasPrefix(c.Reason, "WaitingFor") || strings.HasPrefix(c.Message, "Waiting for")
}

func (c condition) isError() bool {
	isWorded := !c.isWaiting() && (failingReason.MatchString(c.Reason) || failingText.MatchString(c.Message))
	return c.isUnmet() && c.severity != "Info" && (c.severity == "Error" || alarm.MatchString(c.Type) || isWorded)
}

// String returns the condition as evidence, as in "Ready is False: NoCapacity (the zone is full)".
func (c condition) String() string {
	text := c.Type + " is " + c.Status
	if c.Reason != "" {
		text += ": " + c.Reason
	}
	return text + manifest.Condition{Message: c.Message}.Why()
}

// vagueness is lowest for the condition that says most. A summary repeats the others, and so does one that waits for another.
func (c condition) vagueness(all []condition) (points int) {
	if strings.HasPrefix(c.Message, seeLogs) {
		points += 4
	}
	awaited, isNamed := strings.CutPrefix(c.Reason, "WaitingFor")
	waitsForOther := slices.ContainsFunc(all, func(other condition) bool {
		return other.Type != c.Type && isNamed && strings.HasPrefix(other.Type, awaited)
	})
	if waitsForOther || c.Type == "Ready" || c.Type == "Available" {
		points += 2
	}
	if c.Message == "" {
		points++
	}
	return points
}

// clearest returns the condition of an object that passes a test and says most, or an empty one.
func clearest(object *manifest.Object, test func(condition) bool) condition {
	all := conditionsOf(object)
	passed := slices.DeleteFunc(slices.Clone(all), func(c condition) bool { return !test(c) })
	if len(passed) == 0 {
		return condition{}
	}
	return slices.MinFunc(passed, func(a, b condition) int { return cmp.Compare(a.vagueness(all), b.vagueness(all)) })
}

// failureOf returns what an object of the older contract says of an error that no retry can mend, or "".
func failureOf(object *manifest.Object) string {
	for _, status := range []manifest.Path{{"status"}, {"status", "deprecated", "v1beta1"}} {
		reason, text := object.Text(status.With("failureReason")...), object.Text(status.With("failureMessage")...)
		if reason != "" || text != "" {
			return "it has failed" + manifest.Condition{Message: strings.Trim(reason+": "+text, ": ")}.Why()
		}
	}
	return ""
}

// isProvisioned reports whether a provider says that it has made what an object asks for.
func isProvisioned(object *manifest.Object) bool {
	return slices.ContainsFunc([]string{
		"ready", "initialized", "initialization.provisioned", "initialization.dataSecretCreated", "initialization.controlPlaneInitialized",
	}, func(path string) bool {
		return manifest.Path(strings.Split("status."+path, ".")).In(object.Object) == true
	})
}

// isSound reports whether a provider's object is provisioned, and has not stopped being ready since.
func isSound(object *manifest.Object) bool {
	return isProvisioned(object) && conditionOf(object, "Available", "Ready").Status != "False" && failureOf(object) == ""
}

// isUntouched reports whether no controller has ever written to an object. A CRD may give the status defaults.
func isUntouched(object *manifest.Object) bool {
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource == "status" {
			return false
		}
	}
	return len(object.GetFinalizers()) == 0 && len(conditionsOf(object)) == 0 && !isProvisioned(object)
}

// isBehind reports whether no controller has seen an object's latest spec. One that fails updates only the conditions.
func isBehind(object *manifest.Object) bool {
	isCurrent := func(c condition) bool { return c.generation == object.GetGeneration() }
	return object.IsStale() && !slices.ContainsFunc(conditionsOf(object), isCurrent)
}

func timeAt(object *manifest.Object, path ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, object.Text(path...)) // an absent time is zero
	return at
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func createdAt(object *manifest.Object) time.Time { return object.GetCreationTimestamp().UTC() }

// writtenAt returns when an object last changed, its status aside.
func writtenAt(object *manifest.Object) time.Time {
	at := createdAt(object)
	for _, entry := range object.GetManagedFields() {
		if entry.Subresource != "status" && entry.Time != nil {
			at = latest(at, entry.Time.UTC())
		}
	}
	return at
}

func isAbout(event, object *manifest.Object) bool {
	if uid := event.Text("involvedObject", "uid"); uid != "" {
		return uid == string(object.GetUID())
	}
	return event.Text("involvedObject", "kind") == object.GetKind() && event.Text("involvedObject", "name") == object.GetName()
}

func lastSeen(event *manifest.Object) time.Time {
	return latest(createdAt(event), timeAt(event, "lastTimestamp"), timeAt(event, "series", "lastObservedTime"))
}
