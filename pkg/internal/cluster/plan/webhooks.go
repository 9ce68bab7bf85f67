package plan

import (
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// What a webhook makes of a value belongs, in the managed fields, to whoever sent the value. So the owners cannot tell
// it from a value that lcm applied earlier, and these rules do.

// isAsSent reports whether lcm has sent a field's desired value before, and no other since the last finished run.
func (c *comparison) isAsSent(f field) bool {
	wasSent := c.s.stored != nil || c.s.attempted != nil
	return wasSent && (c.s.stored == nil || !f.changed) && (c.Attempted == nil || same(At(c.s.attempted, f.path), f.want))
}

// isGenerated reports whether a webhook has filled in a text that the manifest still leaves empty.
func (c *comparison) isGenerated(f field) bool {
	return f.want == "" && f.now != nil && (c.isAsSent(f) || c.Origin == Adopted)
}

// isMutated reports whether a field has what a webhook made of the value that lcm still wants. That is so if the server
// makes the same of it again, or something else each time.
func (c *comparison) isMutated(f field) bool {
	if f.want == nil || f.now == nil || !c.isAsSent(f) {
		return false
	}
	if c.trials == nil {
		c.trials = []*manifest.Object{c.trial(), c.trial()}
	}
	first, second := At(c.trials[0], f.path), At(c.trials[1], f.path)
	return first != nil && second != nil && (same(first, f.now) || !same(first, second))
}

// trial returns what the server makes of the desired object, or nil. If it refuses the change, as of an immutable
// field, it may still say what it would create.
func (c *comparison) trial() *manifest.Object {
	object := c.s.desired.Copy()
	if c.preview == nil {
		object.SetName(contract.HashedName(object.GetName(), []byte("trial")))
	}
	return c.dryRun(object)
}
