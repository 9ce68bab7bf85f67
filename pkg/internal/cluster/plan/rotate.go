package plan

import (
	"encoding/json"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// noteTemplatesInUse learns the live names of the templates that an object of the manifest names.
func (p *planner) noteTemplatesInUse(owner *manifest.Object) {
	refs := references(owner)
	if len(refs) == 0 {
		return
	}
	live := p.get(owner, owner.GetName())
	for _, ref := range refs {
		current := referenceFor(live, ref.role)
		if ref.role != classRole && current.key.GroupKind == ref.key.GroupKind && p.inUse[ref.key] == "" {
			p.inUse[ref.key] = current.key.Name
		}
	}
}

// withLiveNames plans the templates that an object names, and returns its states with their names on the server.
// A manifest always has a template's first name, so the live object says which successor is in use.
func (p *planner) withLiveNames(s states) states {
	named := s
	named.stored, named.attempted, named.desired = s.stored.Copy(), s.attempted.Copy(), s.desired.Copy()
	for _, ref := range references(s.desired) {
		template := p.desired[ref.key]
		if template == nil || !ref.rotates {
			continue
		}
		earlier, current := referenceFor(s.stored, ref.role), referenceFor(s.live, ref.role)
		child := p.statesOf(template)
		if s.stored == nil && s.live != nil && s.origin.GroupKind == kinds.ClusterClass {
			// The templates of a class that the cluster has yet to use are not those that it stored.
			child.stored = nil
		}
		// The user who names another class means that one.
		moves := ref.role == classRole && (earlier.key.Name != "" && earlier.key != ref.key || current.key.Namespace != ref.key.Namespace)
		follows := current.key.GroupKind == ref.key.GroupKind && !moves
		name := p.inUse[ref.key]
		if follows {
			name = current.key.Name
			ref.copyFrom(named.desired, s.live, current)
			if stored := p.stored[earlier.key]; stored != nil {
				child.stored = stored
			}
		}
		if current.key.Name != "" && earlier.key.Name != "" {
			earlier.copyFrom(named.stored, s.live, current)
		}
		if name != "" {
			if inUse := p.get(template, name); inUse != nil {
				child.live = inUse
			}
		}
		ref.name.Set(named.desired.Object, p.resolve(child, follows))
	}
	return named
}

// A templateUse is a template of the manifest, with the live object that stands for it, if there is one.
type templateUse struct{ desired, live manifest.Key }

// resolve plans a template or a class, once for all that use it, and returns the name that they get.
func (p *planner) resolve(s states, inUse bool) string {
	key := templateUse{desired: s.desired.Key()}
	if s.live != nil {
		key.live = s.live.Key()
	}
	if p.resolved[key] == "" {
		p.resolved[key] = p.placeTemplate(p.withLiveNames(s), inUse)
	}
	return p.resolved[key]
}

func (p *planner) placeTemplate(s states, inUse bool) string {
	if s.live == nil {
		p.create(s)
		return s.origin.Name
	}
	for _, object := range []*manifest.Object{s.stored, s.desired} {
		if object != nil {
			object.SetName(s.live.GetName())
		}
	}
	c := p.compare(s)
	isClass := s.origin.GroupKind == kinds.ClusterClass
	switch {
	case isClass && !inUse && !p.creating && !p.Overwrite && len(c.changes) > 0:
		p.conflictf("%s exists with other content; give the class another name, or pass --overwrite", s.live)
	case isClass && inUse && len(c.changes) > 0, !isClass && slices.ContainsFunc(c.changes, changesSpec):
		return p.rotate(c)
	}
	p.update(s, c)
	return s.live.GetName()
}

func changesSpec(change Change) bool { return !within(change.Path, "metadata") }

// rotate plans the successor of a template or class, and returns its name.
func (p *planner) rotate(c *comparison) string {
	step := Step{Action: Rotate, Stage: Support, Object: c.successor(), Live: c.s.live, Changes: c.changes}
	if p.poolParts[c.s.origin] && !p.creating {
		step.Stage = Workers
	}
	name, exists := p.successorName(c, step.Object)
	step.Object.SetName(name)
	body := c.body()
	body.SetName(name)
	if !exists && !c.s.partial {
		step.Body = body
	}
	if !exists && (c.s.partial || !same(body.Object, step.Object.Object)) {
		step.Inherited = step.Object
	}
	// A template that someone made by hand is theirs to delete.
	if !c.s.partial && isNamedAfter(c.s.live.GetName(), c.s.origin.Name) {
		p.predecessors = append(p.predecessors, c.s.live)
	}
	p.remaining = append(p.remaining, step.Object)
	// The users of two predecessors may come to one successor.
	if !slices.ContainsFunc(p.plan.Steps, func(other Step) bool { return other.Object.Key() == step.Object.Key() }) {
		p.plan.Steps = append(p.plan.Steps, step)
	}
	return name
}

// successor returns the desired object with all that others set in its predecessor.
func (c *comparison) successor() *manifest.Object {
	successor, result := c.s.desired.Copy(), c.result()
	for _, path := range c.kept {
		put(successor.Object, path, At(c.s.live, path), nil)
	}
	live, err := c.live.Fields(result)
	if err != nil {
		return successor
	}
	for leaf := range live.Leaves().All() {
		path := leaf
		for i := len(leaf) - 1; i >= 0; i-- {
			if leaf[i].FieldName == nil && At(successor, leaf[:i+1]) == nil {
				path = leaf[:i+1]
			}
		}
		// The token with which machines join is the bootstrap controller's, and soon expires.
		inherited := !within(leaf, "metadata", "spec.joinConfiguration.discovery") && isContent(leaf) && c.owners.byOthers(leaf)
		if inherited && At(successor, path) == nil {
			put(successor.Object, path, At(result, path), nil)
		}
	}
	return successor
}

// successorName returns the name of a live object that already is the successor, so that taking a change
// back keeps the machines from before it. Otherwise the name ends in a hash of the content.
func (p *planner) successorName(c *comparison, successor *manifest.Object) (name string, exists bool) {
	origin := c.s.origin
	candidates := []string{origin.Name}
	for _, entry := range p.Inventory {
		if entry.Kind == origin.Kind && entry.Name != origin.Name && isNamedAfter(entry.Name, origin.Name) {
			candidates = append(candidates, entry.Name)
		}
	}
	for _, candidate := range candidates {
		if live := p.get(successor, candidate); live != nil && candidate != c.s.live.GetName() && c.isSuccessor(live, successor) {
			return candidate, true
		}
	}
	content, _ := json.Marshal([]any{successor.Object["spec"], successor.GetLabels(), successor.GetAnnotations()}) // it came from JSON
	for {
		name = hashedName(origin.Name, content)
		live := p.get(successor, name)
		if live == nil || name != c.s.live.GetName() && c.isSuccessor(live, successor) {
			return name, live != nil
		}
		content = append(content, name...)
	}
}

// isSuccessor reports whether a live object has the content that a successor needs.
func (c *comparison) isSuccessor(live, successor *manifest.Object) bool {
	holdsRemoved := slices.ContainsFunc(c.changes, func(change Change) bool {
		return change.To == nil && same(At(live, change.Path), change.From)
	})
	if holdsRemoved || live.IsDeleting() {
		return false
	}
	named := successor.Copy()
	named.SetName(live.GetName())
	preview := c.live.Preview(named)
	return preview != nil && kube.Same(preview, live)
}
