package management

import (
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// clusterctlManager is clusterctl's name as the owner of fields.
const clusterctlManager = "clusterctl"

// A Conflict is a field that someone else has set, and that an apply would overwrite. It holds no value.
type Conflict struct {
	object         manifest.Key
	field, manager string
}

// String names the object, the field and its manager.
func (c Conflict) String() string {
	return fmt.Sprintf("%s %s: %s was changed by %s", c.object.Kind, path.Join(c.object.Namespace, c.object.Name), c.field, c.manager)
}

// Conflicts lists the fields of others that a change would overwrite.
func (c Change) Conflicts() (found []Conflict) {
	for _, step := range c.Steps {
		found = append(found, step.conflicts...)
	}
	return found
}

// checkConflicts refuses a plan that overwrites others' fields, unless the request allows that.
func (p *Plan) checkConflicts(request Request) error {
	var found []Conflict
	for _, change := range p.Changes {
		found = append(found, change.Conflicts()...)
	}
	if len(found) == 0 || request.ForceConflicts {
		return nil
	}
	return conflictError("this would overwrite what others changed, so nothing was changed", found)
}

func conflictError(intro string, found []Conflict) error {
	return message.WithHint(message.Reword(kube.ErrConflict, intro+":\n  "+strings.Join(texts(found), "\n  ")), message.Hint{
		CommandLine: "to keep those changes, give values or an --overlay that produce them; to undo them, pass --force-conflicts",
		API:         "to keep those changes, give Values or Overlays that produce them; to undo them, set ForceConflicts",
	})
}

// conflicts picks, from the fields that the server says an apply would take, those that need consent:
//
//	the field is managed by       and            result
//	lcm's apply, and any others                  none: it still has the value that lcm applied
//	lcm's update                                 none: lcm stopped a controller
//	clusterctl                                   none: each tool may take over from the other
//	anyone else                   stays the same none: the server cannot compare a Secret's stringData
//	anyone else                   changes        a conflict
func conflicts(live, wanted *manifest.Object, fields []string) (found []Conflict) {
	applied := appliedFields(live)
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == kube.Manager || entry.Manager == clusterctlManager {
			continue
		}
		for field := range fieldsOf(entry).All() {
			if applied.Has(field) || !slices.Contains(fields, field.String()) {
				continue
			}
			conflict := Conflict{object: live.Key(), field: strings.TrimPrefix(field.String(), "."), manager: entry.Manager}
			if key, isEntry := strings.CutPrefix(conflict.field, "stringData."); isEntry && live.GroupKind() == kinds.Secret {
				if kinds.SecretData(live)[key] == kinds.SecretData(wanted)[key] {
					continue
				}
				conflict.field = "data." + key
			}
			if !slices.Contains(found, conflict) {
				found = append(found, conflict)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Conflict) int { return strings.Compare(a.field, b.field) })
	return found
}

// isTakeover reports whether an object is another installer's. One that lcm's record lists and that lacks the
// installers' label is not: someone has deleted lcm's and made their own, which is an edit of every field.
func isTakeover(live *manifest.Object, recorded []string) bool {
	_, isLabelled := live.GetLabels()[label.ClusterctlKey]
	isRemade := !isLabelled && slices.Contains(recorded, objectID(live))
	return appliedFields(live).Empty() && !isRemade
}

// needsAdoption reports whether an installer's fields must become lcm's before a step. Outside a takeover, what
// kubectl wrote is an addition of someone's, which the apply would remove if lcm owned it.
func needsAdoption(step *Step) bool {
	return step.isTakeover || slices.ContainsFunc(step.live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == clusterctlManager
	})
}

// gainsFields reports whether lcm manages fields after an apply that it does not manage now.
func gainsFields(live, applied *manifest.Object) bool {
	return !appliedFields(applied).Difference(appliedFields(live)).Empty()
}

// appliedFields returns the fields that lcm has applied, and that nobody has changed since.
func appliedFields(live *manifest.Object) *fieldpath.Set {
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == kube.Manager && entry.Operation == metav1.ManagedFieldsOperationApply {
			return fieldsOf(entry)
		}
	}
	return fieldpath.NewSet()
}

func fieldsOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 != nil {
		_ = fields.FromJSON(entry.FieldsV1.GetRawReader()) // the server stores only what this parser takes
	}
	return fields
}
