package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// forceHint is the way out of a conflict with someone's edit.
var forceHint = message.Hint{
	CommandLine: "put that into the values or an overlay, or overwrite it with --force-conflicts",
	API:         "put that into the values or an overlay, or overwrite it with ForceConflicts",
}

// decideDrift decides on a field that someone else has changed. The first row that fits counts:
//
//	the request           the inputs                                       the edit
//	allows edits          anything                                         is overwritten
//	is no Apply           name the value in this call, and lose no entry   is overwritten, with a warning
//	is an Apply           anything                                         is a conflict
//	is no Apply           change the field, or would add entries to it     is a conflict
//	is no Apply           leave the field as it was                        is kept, with a warning
func (c *comparison) decideDrift(f field, manager string) {
	drift := Drift{Object: c.s.live, Change: Change{Path: f.path, From: f.now, To: f.want}, Manager: manager}
	subject, lost := drift.String(), entriesNotIn(f.now, f.want)
	asked := !c.refusesEdits && c.isAsked(f)
	addsEntries := len(entriesNotIn(f.want, f.now)) > 0
	switch {
	case c.allow.Edits:
	case asked && len(lost) == 0:
		c.warnf("%s; it gets the value that was asked for", subject)
	case f.changed || c.refusesEdits || asked && addsEntries:
		if len(lost) > 0 {
			subject += ", and would lose " + message.List(lost)
		}
		c.conflictf(forceHint, "%s", subject)
	default:
		c.warnf("%s, and is kept; --force-conflicts restores it", subject)
		drift.Kept = true
	}
	c.plan.Drift = append(c.plan.Drift, drift)
	if drift.Kept {
		c.kept = append(c.kept, f.path)
		return
	}
	c.change(f)
}

// isAsked reports whether the user named this very field's value in this call.
func (c *comparison) isAsked(f field) bool {
	if count, isCount := c.countAt(f.path); isCount {
		return count == Given
	}
	key := c.s.desired.Key()
	hasVersion := key.GroupKind == kinds.Cluster || key == c.controlPlane || contract.IsWorkers(key.GroupKind)
	if hasVersion && within(f.path, contract.VersionPaths...) {
		return c.VersionGiven
	}
	return !f.changed && c.GivenAgain != nil && c.GivenAgain(c.s.origin, f.path)
}

// entriesNotIn names the maps in one list that another list lacks. Content that is no list has no entries.
func entriesNotIn(list, otherList any) []string {
	have, _ := list.([]any)
	want, _ := otherList.([]any)
	var lost []string
	for i, item := range have {
		fields, isMap := item.(map[string]any)
		if isMap && !slices.ContainsFunc(want, func(other any) bool { return covers(item, other) }) {
			entry := manifest.New(fields)
			name, path := entry.Text("name"), entry.Text("path")
			lost = append(lost, cmp.Or(name, path, fmt.Sprintf("entry %d", i+1)))
		}
	}
	return lost
}

// String says who changed what.
func (d Drift) String() string {
	what := fmt.Sprintf("%s: %s", d.Object, PathText(d.Path))
	switch {
	case d.From == nil:
		return what + " was removed on the cluster"
	case d.Manager == "":
		return what + " was changed on the cluster"
	}
	return what + " was set by " + d.Manager
}
