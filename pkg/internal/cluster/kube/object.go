package kube

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Condition is one of an object's status.conditions.
type Condition struct {
	Type, Status, Reason, Message string
}

// Conditions returns an object's conditions.
func Conditions(object *manifest.Object) []Condition {
	var conditions []Condition
	for _, fields := range object.Maps("status", "conditions") {
		item := manifest.New(fields)
		conditions = append(conditions, Condition{
			Type: item.Text("type"), Status: item.Text("status"), Reason: item.Text("reason"), Message: item.Text("message"),
		})
	}
	return conditions
}

// Find returns the first of some conditions that an object has, or an empty one.
func Find(object *manifest.Object, types ...string) Condition {
	for _, wanted := range types {
		for _, condition := range Conditions(object) {
			if condition.Type == wanted {
				return condition
			}
		}
	}
	return Condition{}
}

// Why returns a condition's explanation in brackets, on one line, or "".
func (c Condition) Why() string {
	if why := cmp.Or(c.Message, c.Reason); why != "" {
		// A summary of other conditions is a list with a star before each.
		items := strings.TrimPrefix(strings.Join(strings.Fields(why), " "), "* ")
		return " (" + strings.NewReplacer(": * ", ": ", " * ", "; ").Replace(items) + ")"
	}
	return ""
}

// Number returns the integer at the first of some paths that has one.
func Number(object *manifest.Object, paths ...string) (int64, bool) {
	for _, path := range paths {
		if number, ok := manifest.Path(strings.Split(path, ".")).In(object.Object).(int64); ok {
			return number, true
		}
	}
	return 0, false
}

// Stale reports whether an object's controller has yet to see its latest spec.
func Stale(object *manifest.Object) bool {
	observed, ok := Number(object, "status.observedGeneration")
	return ok && observed < object.GetGeneration()
}

// Owned reports whether lcm has applied an object.
func Owned(live *manifest.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Manager })
}

// HasOwner reports whether one of an object's owner references names owner.
func HasOwner(object, owner *manifest.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() })
}

// Same reports whether two of the server's copies of an object differ only in its bookkeeping.
func Same(a, b *manifest.Object) bool {
	content := func(object *manifest.Object) map[string]any {
		fields := maps.Clone(object.Object)
		delete(fields, "status")
		annotations := object.GetAnnotations()
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		fields["metadata"] = fmt.Sprint(object.GetLabels(), annotations)
		return fields
	}
	return reflect.DeepEqual(content(a), content(b))
}
