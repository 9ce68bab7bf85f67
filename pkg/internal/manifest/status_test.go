package manifest

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestCondition(t *testing.T) {
	object := withFields(t, `status: {conditions: [{type: Ready, status: "True"},
		{type: Available, status: "False", reason: R, message: M}]}`)
	for _, c := range []struct {
		types []string
		want  Condition
	}{
		{[]string{"Available", "Ready"}, Condition{Type: "Available", Status: "False", Reason: "R", Message: "M"}},
		{[]string{"Absent", "Ready"}, Condition{Type: "Ready", Status: "True"}},
		{[]string{"Absent"}, Condition{}},
	} {
		if got := object.Condition(c.types...); got != c.want {
			t.Errorf("%v: got %+v", c.types, got)
		}
	}
}

func TestWhy(t *testing.T) {
	for condition, want := range map[Condition]string{
		{}:                                      "",
		{Reason: "Waiting"}:                     " (Waiting)",
		{Reason: "Waiting", Message: "no\n IP"}: " (no IP)",
		{Message: "* Machine a:\n  * NodeHealthy: no\n* Machine b: gone"}: " (Machine a: NodeHealthy: no; Machine b: gone)",
	} {
		if got := condition.Why(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNumber(t *testing.T) {
	object := withFields(t, `status: {ready: 0, replicas: 3, text: "4"}`)
	for _, c := range []struct {
		paths []string
		want  int64
		found bool
	}{
		{[]string{"status.ready", "status.replicas"}, 0, true},
		{[]string{"status.absent", "status.text", "status.replicas"}, 3, true},
		{[]string{"status.text"}, 0, false},
	} {
		if got, found := object.Number(c.paths...); got != c.want || found != c.found {
			t.Errorf("%v: got %d, %t", c.paths, got, found)
		}
	}
}

func TestIsStaleAndIsDeleting(t *testing.T) {
	for _, c := range []struct {
		fields          string
		stale, deleting bool
	}{
		{"metadata: {generation: 2}, status: {observedGeneration: 1}", true, false},
		{"metadata: {generation: 2}, status: {observedGeneration: 2}", false, false},
		// Some controllers never report a generation, and a wait for one would not end.
		{"metadata: {generation: 2}", false, false},
		{`metadata: {deletionTimestamp: "2025-01-01T00:00:00Z"}`, false, true},
	} {
		if object := withFields(t, c.fields); object.IsStale() != c.stale || object.IsDeleting() != c.deleting {
			t.Errorf("%s: stale %t, deleting %t", c.fields, object.IsStale(), object.IsDeleting())
		}
	}
}

func TestOwnersGoByUID(t *testing.T) {
	owner, namesake := withFields(t, "metadata: {name: a, uid: one}"), withFields(t, "metadata: {name: a, uid: two}")
	owned := withFields(t, "metadata: {name: b}")
	owned.SetOwnerReferences([]metav1.OwnerReference{owner.AsOwner()})
	if !owned.HasOwner(owner) || owned.HasOwner(namesake) || owner.HasOwner(owned) {
		t.Errorf("got %v", owned.Object)
	}
}
