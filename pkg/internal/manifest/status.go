package manifest

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Condition is one of an object's status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
}

// Conditions returns an object's conditions.
func (o *Object) Conditions() []Condition {
	var conditions []Condition
	for _, fields := range o.Maps("status", "conditions") {
		item := New(fields)
		conditions = append(conditions, Condition{
			Type: item.Text("type"), Status: item.Text("status"), Reason: item.Text("reason"), Message: item.Text("message"),
		})
	}
	return conditions
}

// Condition returns the first of some conditions that an object has, or an empty one.
func (o *Object) Condition(types ...string) Condition {
	for _, wanted := range types {
		for _, condition := range o.Conditions() {
			if condition.Type == wanted {
				return condition
			}
		}
	}
	return Condition{}
}

// Text returns a condition's explanation on one line.
func (c Condition) Text() string {
	// A summary of other conditions is a list with a star before each.
	items := strings.TrimPrefix(strings.Join(strings.Fields(cmp.Or(c.Message, c.Reason)), " "), "* ")
	return strings.NewReplacer(": * ", ": ", " * ", "; ").Replace(items)
}

// Why returns that in brackets after a space, or "".
func (c Condition) Why() string {
	if text := c.Text(); text != "" {
		return " (" + text + ")"
	}
	return ""
}

// Number returns the integer at the first of some dotted paths that has one.
func (o *Object) Number(paths ...string) (int64, bool) {
	for _, path := range paths {
		if number, ok := Path(strings.Split(path, ".")).In(o.Object).(int64); ok {
			return number, true
		}
	}
	return 0, false
}

// IsStale reports whether an object's controller has yet to see its latest spec.
func (o *Object) IsStale() bool {
	observed, ok := o.Number("status.observedGeneration")
	return ok && observed < o.GetGeneration()
}

// IsDeleting reports whether an object's deletion has begun.
func (o *Object) IsDeleting() bool { return o.GetDeletionTimestamp() != nil }

// HasOwner reports whether one of an object's owner references names owner.
func (o *Object) HasOwner(owner *Object) bool {
	return slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}

// AsOwner returns the owner reference that names a live object.
func (o *Object) AsOwner() metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Name: o.GetName(), UID: o.GetUID()}
}
