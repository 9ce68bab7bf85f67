package yttplan

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/bundle"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Remarks are what a pass says beside its objects, as documents of apiVersion lcm/v1.
type Remarks struct {
	Warnings []string
	Refusals []Refusal
	// APIServerFlags are those that an adapter has written in fields which validation does not know.
	APIServerFlags map[string]string
}

// A Refusal says that what some variables ask for was not applied.
type Refusal struct {
	Variables []string
	// Object is KIND/NAME, or "" for the whole manifest.
	Object, Reason string
}

// Add appends other remarks.
func (r *Remarks) Add(other Remarks) {
	r.Warnings, r.Refusals = append(r.Warnings, other.Warnings...), append(r.Refusals, other.Refusals...)
	if other.APIServerFlags != nil {
		r.APIServerFlags = other.APIServerFlags
	}
}

// take notes a document, and reports whether it is a remark. Refusals for the same reason become one.
func (r *Remarks) take(document *manifest.Object) bool {
	if document.GetAPIVersion() != bundle.APIVersion {
		return false
	}
	switch document.GetKind() {
	case "Warning":
		if text := document.Text("message"); !slices.Contains(r.Warnings, text) {
			r.Warnings = append(r.Warnings, text)
		}
	case "Refusal":
		object, reason := document.Text("object"), document.Text("reason")
		i := slices.IndexFunc(r.Refusals, func(other Refusal) bool { return other.Object == object && other.Reason == reason })
		if i < 0 {
			i, r.Refusals = len(r.Refusals), append(r.Refusals, Refusal{Object: object, Reason: reason})
		}
		variables, _ := document.Object["variables"].([]any)
		for _, variable := range variables {
			if name, _ := variable.(string); !slices.Contains(r.Refusals[i].Variables, name) {
				r.Refusals[i].Variables = append(r.Refusals[i].Variables, name)
			}
		}
	case "APIServerFlags":
		r.APIServerFlags, _, _ = unstructured.NestedStringMap(document.Object, "flags")
	default:
		return false
	}
	return true
}

// Text returns the refusal without its object, for some of its variables.
func (r Refusal) Text(variables []string) string {
	return strings.TrimPrefix(strings.Join(variables, ", ")+": not applied: "+r.Reason, ": ")
}

// Err returns the refusals as one error, or nil. It is for a rendering that no validation follows.
func (r Remarks) Err() (err error) {
	for _, refusal := range r.Refusals {
		err = errors.Join(err, errors.New(strings.TrimPrefix(refusal.Object+": "+refusal.Text(refusal.Variables), ": ")))
	}
	return err
}
