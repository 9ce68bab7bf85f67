package plan

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A comparison holds the decisions on the fields of one live object.
type comparison struct {
	*planner
	s      states
	owners owners
	// preview is what the server would make of the desired object. It is nil if the server refuses that, or was not asked.
	preview *manifest.Object
	// trials holds two more such answers, once they are needed.
	trials []*manifest.Object
	// inferred says that the stored object does not show what lcm applied.
	inferred bool

	changes []Change
	// kept lists the fields whose live value stays, although the desired object has another.
	kept []fieldpath.Path
	// needsEdit says that a field must be removed which applying would leave.
	needsEdit bool
}

// A field has a value in each state: was is the stored one, want the desired one, and now the live one.
type field struct {
	path           fieldpath.Path
	was, want, now any
	// changed says that the inputs changed it.
	changed bool
}

func (p *planner) compare(s states) *comparison {
	c := &comparison{planner: p, s: s, owners: ownersOf(s.live, p.installer)}
	c.inferred = p.Origin == Inferred || s.stored != nil && s.stored.GetAPIVersion() != s.desired.GetAPIVersion()
	unchanged := s.stored != nil && same(s.stored.Object, s.desired.Object)
	if unchanged && s.foreign {
		return c
	}
	if !unchanged || c.inferred || p.Attempted != nil || !covers(s.live.Object, s.desired.Object) {
		c.preview = p.dryRun(s.desired)
	}
	for _, f := range c.candidates() {
		c.decide(f)
	}
	return c
}

// candidates returns the fields that lcm has set or is to set.
func (c *comparison) candidates() []field {
	set := c.fields(c.s.desired)
	if c.s.stored != nil {
		// A stored object that today's schema refuses has its fields among the applied ones too.
		if stored, err := c.live.Client.Fields(c.s.stored); err == nil {
			set = set.Union(stored)
		}
	}
	if !c.s.foreign {
		set = set.Union(c.owners.applied).Union(c.dropped())
	}
	if !c.s.foreign && c.Origin == Inferred {
		set = set.Union(c.owners.edited)
	}
	var found []field
	seen := fieldpath.NewSet()
	for leaf := range set.Leaves().All() {
		path := c.atomicField(leaf)
		if seen.Has(path) || !isContent(path) {
			continue
		}
		seen.Insert(path)
		found = append(found, c.fieldAt(path))
	}
	for _, f := range slices.Clone(found) {
		if sameName := c.sameName(f); sameName != nil && !seen.Has(sameName) {
			found = append(found, field{path: sameName, now: At(c.s.live, sameName), changed: f.changed})
		}
	}
	return found
}

func (c *comparison) fieldAt(path fieldpath.Path) field {
	f := field{path: path, was: At(c.s.stored, path), want: At(c.s.desired, path), now: At(c.s.live, path)}
	f.changed = !same(f.was, f.want)
	return f
}

// dropped returns the live fields that applying would remove. Only the server knows those that were applied in another API version.
func (c *comparison) dropped() *fieldpath.Set {
	if c.preview != nil {
		before, beforeErr := c.live.Client.Fields(c.s.live)
		after, afterErr := c.live.Client.Fields(c.preview)
		if beforeErr == nil && afterErr == nil {
			return before.Difference(after).Difference(c.owners.foreign())
		}
	}
	return fieldpath.NewSet()
}

// atomicField returns the path of a field, or of the list's entry that holds it if that comes or goes as a whole.
func (c *comparison) atomicField(path fieldpath.Path) fieldpath.Path {
	for i, step := range path {
		if entry := path[:i+1]; step.FieldName == nil && (At(c.s.desired, entry) == nil || At(c.s.live, entry) == nil) {
			return entry.Copy()
		}
	}
	return path.Copy()
}

// sameName returns the live entry that has the name of a missing one, or nil. A list of arguments is keyed
// by name and value, so another value is another entry, and both cannot stay.
func (c *comparison) sameName(f field) fieldpath.Path {
	list, last := f.path[:len(f.path)-1], f.path[len(f.path)-1]
	wanted, _ := f.want.(map[string]any)
	if last.Key == nil || f.now != nil || wanted["name"] == nil {
		return nil
	}
	items, _ := At(c.s.live, list).([]any)
	for _, item := range items {
		entry, _ := item.(map[string]any)
		var key value.FieldList
		for _, part := range *last.Key {
			key = append(key, value.Field{Name: part.Name, Value: value.NewValueInterface(entry[part.Name])})
		}
		path := append(list.Copy(), fieldpath.PathElement{Key: &key})
		if entry["name"] == wanted["name"] && At(c.s.desired, path) == nil {
			return path
		}
	}
	return nil
}

// decide settles one field whose live value may differ from the desired one. The first row that fits counts:
//
//	stored      desired     live          who set the live value          the field
//	any         as live     any           anyone                          needs nothing
//	any         absent      a map         others, in part                 is decided entry by entry
//	as desired  any         another       lcm, to pause or to restart     is kept
//	a number of machines                                                  is for decideCount
//	blank       blank       filled in     a controller or a webhook       is kept
//	as desired  any         more than it  others                          is kept
//	any         any         the server's form of the desired value        needs nothing
//	any         any         another       others                          is for decideDrift
//	as desired  any         another       lcm, and a webhook changed it   is kept
//	as desired  any         another       lcm, for another cluster        is for decideDrift
//	any         any         another       lcm, or nobody                  changes
func (c *comparison) decide(f field) {
	if same(f.now, f.want) || c.s.foreign && !f.changed {
		return
	}
	// An empty map asks for nothing where the live one's fields are decided one by one.
	if _, isMap := f.now.(map[string]any); isMap && isEmpty(f.want) && c.isGranular(f.path) {
		return
	}
	if f.want == nil && c.holdsForeign(f.path) {
		return
	}
	if !f.changed && c.isOperation(f.path) {
		c.kept = append(c.kept, f.path)
		return
	}
	if count, isCount := c.countAt(f.path); isCount && c.decideCount(f, count) {
		return
	}
	editor, edited := c.editorOf(f)
	switch {
	case edited && (isPlaceholder(f) || !f.changed && f.want != nil && covers(f.now, f.want)), !edited && c.isGenerated(f):
		c.kept = append(c.kept, f.path)
	case c.isSettled(f):
	case edited:
		c.decideDrift(f, editor)
	case c.isMutated(f):
		c.kept = append(c.kept, f.path)
	case !f.changed && c.Attempted == nil && !c.allow.Shared && len(c.users(c.s.live)) > 0:
		c.decideDrift(f, "another cluster's lcm")
	default:
		c.change(f)
	}
}

// isOperation reports whether lcm has set a field to pause, resume or restart the cluster, which is no part of its inputs.
func (c *comparison) isOperation(path fieldpath.Path) bool {
	return c.owners.edited.Has(path) && (within(path, "spec.paused") || within(path, contract.RestartPaths...))
}

// isGranular reports whether the fields of a live map are owned one by one.
func (c *comparison) isGranular(path fieldpath.Path) bool {
	live, err := c.live.Client.Fields(c.s.live)
	return err == nil && !below(live, path).Empty()
}

// holdsForeign reports whether a field is a map in which someone else has set something.
func (c *comparison) holdsForeign(path fieldpath.Path) bool {
	return path[len(path)-1].FieldName != nil && !below(c.owners.foreign(), path).Empty()
}

// editorOf reports whether someone else gave a field its live value, and names them if the server knows.
func (c *comparison) editorOf(f field) (manager string, edited bool) {
	asStored := f.was != nil && same(f.now, f.was)
	asAttempted := c.s.attempted != nil && same(f.now, At(c.s.attempted, f.path))
	neverSet := f.now == nil && f.was == nil
	if asStored || asAttempted || neverSet {
		return "", false
	}
	manager = c.owners.editor(f.path)
	if manager != "" && f.now != nil {
		return manager, true
	}
	// Nobody owns a removed field.
	return "", f.was != nil && !c.inferred && !c.owners.ours.Has(f.path) && !covers(f.now, f.was)
}

// isSettled reports whether the live value is what the server makes of the desired one.
func (c *comparison) isSettled(f field) bool {
	switch {
	case f.want == nil && !c.owners.appliedAlone(f.path) && (f.changed || c.owners.edited.Has(f.path) || At(c.s.attempted, f.path) != nil):
		// The preview keeps a field that has other owners.
		return false
	case c.preview != nil:
		return same(At(c.preview, f.path), f.now)
	}
	return (!f.changed || c.s.stored == nil && !isEmpty(f.want)) && covers(f.now, f.want)
}

// isPlaceholder reports whether a manifest only holds the place of what a controller fills in.
func isPlaceholder(f field) bool {
	blank := func(content any) bool {
		return content == "" || isEmpty(content) || within(f.path, "spec.controlPlaneEndpoint") && isZero(content)
	}
	return (blank(f.want) || f.want == nil && f.was != nil) && (f.was == nil || blank(f.was))
}

func (c *comparison) change(f field) {
	c.changes = append(c.changes, Change{Path: f.path, From: f.now, To: f.want})
	if f.want != nil {
		return
	}
	c.needsEdit = c.needsEdit || !c.owners.appliedAlone(f.path)
	// Applying drops a map that it empties, although an empty one may be a choice.
	for i := range f.path {
		c.needsEdit = c.needsEdit || isEmpty(At(c.s.desired, f.path[:i]))
	}
}

// result returns the live object with the changes.
func (c *comparison) result() *manifest.Object {
	result := c.s.live.Copy()
	applyChanges(result, c.changes, c.s.desired)
	return result
}

// body returns what to apply: the desired object without the fields that stay. Those that lcm
// owns would be removed if they were left out, so they have their live value.
func (c *comparison) body() *manifest.Object {
	body := c.s.desired.Copy()
	for _, path := range c.kept {
		var content any
		if c.owners.applied.Has(path) {
			content = At(c.s.live, path)
		}
		put(body.Object, path, content, nil)
	}
	// Server-side apply would delete a whole map whose key lcm applied, including the entries that other managers added.
	result := c.result()
	for path := range c.owners.applied.All() {
		if isContent(path) && At(body, path) == nil && At(result, path) != nil && c.holdsForeign(path) {
			put(body.Object, path, map[string]any{}, nil)
		}
	}
	return body
}
