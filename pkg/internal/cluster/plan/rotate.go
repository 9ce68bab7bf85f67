package plan

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// references returns those of an object of the manifest: the contract's, or a template's to other templates.
func (p *planner) references(object *manifest.Object, origin manifest.Key) []contract.Reference {
	if origin.GroupKind != kinds.ClusterClass && (p.templates[origin] || p.poolParts[origin]) {
		return contract.Nested(object, p.desired)
	}
	return contract.References(object)
}

// noteTemplatesInUse learns the live names of the templates that an object of the manifest names, from its live form.
func (p *planner) noteTemplatesInUse(owner *manifest.Object, liveName string) {
	for _, ref := range p.references(owner, owner.Key()) {
		current := ref.In(p.get(owner, liveName))
		if ref.Role == contract.ClassRole || current.Key.GroupKind != ref.Key.GroupKind || p.inUse[ref.Key] != "" {
			continue
		}
		p.inUse[ref.Key] = current.Key.Name
		if template := p.desired[ref.Key]; template != nil {
			p.noteTemplatesInUse(template, current.Key.Name)
		}
	}
}

// withLiveNames plans the templates that an object names, and returns its states with their names on the server.
// A manifest always has a template's first name, so the live object says which successor is in use.
func (p *planner) withLiveNames(s states) states {
	named := s.copy()
	var machines succession
	for _, ref := range p.references(s.desired, s.origin) {
		if p.desired[ref.Key] == nil || !ref.Rotates {
			continue
		}
		earlier, current := ref.In(s.stored), ref.In(s.live)
		// The user who names another class means that one.
		moves := ref.Role == contract.ClassRole &&
			(earlier.Key.Name != "" && earlier.Key != ref.Key || current.Key.Namespace != ref.Key.Namespace)
		follows := current.Key.GroupKind == ref.Key.GroupKind && !moves
		if follows {
			copyReference(named.desired, ref, s.live, current)
		}
		if current.Key.Name != "" && earlier.Key.Name != "" {
			copyReference(named.stored, earlier, s.live, current)
		}
		template := p.templateStates(s, ref, follows)
		use := templateUse{desired: ref.Key}
		if ref.Role == contract.BootstrapRole && len(p.Traits.DerivedSecrets(template.desired, machines.origin, p.desired)) > 0 {
			template, use.machines = p.followDerived(template, machines), machines.to
		}
		name := p.resolve(use, template, follows)
		ref.NamePath.Set(named.desired.Object, name)
		if ref.Role == contract.InfrastructureRole {
			machines = succession{origin: ref.Key, from: current.Key.Name, to: name}
		}
	}
	return p.followDerived(named, machines)
}

// templateStates returns the states of the template that an owner names. follows says that the live owner has it.
func (p *planner) templateStates(owner states, ref contract.Reference, follows bool) states {
	template, name := p.statesOf(p.desired[ref.Key]), p.inUse[ref.Key]
	if owner.stored == nil && owner.live != nil && owner.origin.GroupKind == kinds.ClusterClass {
		// The templates of a class that the cluster has yet to use are not those that it stored.
		template.stored = nil
	}
	if follows {
		name, template.stored = ref.In(owner.live).Key.Name, cmp.Or(p.stored[ref.In(owner.stored).Key], template.stored)
	}
	if name != "" {
		template.live = cmp.Or(p.get(template.desired, name), template.live)
	}
	return template
}

// copyReference makes a reference of an object equal to that of its live form, with the server's defaults.
func copyReference(object *manifest.Object, ref contract.Reference, live *manifest.Object, current contract.Reference) {
	ref.NamePath.Set(object.Object, current.Key.Name)
	if ref.Role != contract.ClassRole && !ref.IsNested() && object.GetAPIVersion() == live.GetAPIVersion() {
		own, _ := ref.NamePath[:len(ref.NamePath)-1].In(object.Object).(map[string]any)
		fields, _ := current.NamePath[:len(current.NamePath)-1].In(live.Object).(map[string]any)
		maps.Copy(own, fields)
	}
}

// A templateUse is a template of the manifest, with the live object that stands for it, if there is one.
type templateUse struct {
	desired, live manifest.Key
	// machines names the machine template whose derived Secret a bootstrap config reads.
	machines string
}

// resolve plans a template or a class, once for all that use it, and returns the name that they get.
func (p *planner) resolve(use templateUse, s states, inUse bool) string {
	if s.live != nil {
		use.live = s.live.Key()
	}
	if p.resolved[use] == "" {
		// Templates that name each other in a circle meet this name, and end there.
		p.resolved[use] = cmp.Or(use.live.Name, use.desired.Name)
		p.resolved[use] = p.placeTemplate(p.withLiveNames(s), inUse)
	}
	return p.resolved[use]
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
	case isClass && !inUse && !p.creates() && !p.allow.Shared && len(c.changes) > 0:
		p.conflictf(overwriteHint("give the class another name"), "%s exists with other content", s.live)
	case isClass && inUse && len(c.changes) > 0, !isClass && slices.ContainsFunc(c.changes, changesSpec):
		return p.rotate(c)
	}
	p.update(s, c)
	return s.live.GetName()
}

func changesSpec(change Change) bool { return !within(change.Path, "metadata") }

// rotate plans the successor of a template or class, and returns its name.
func (p *planner) rotate(c *comparison) string {
	step := Step{Action: diff.Rotate, Stage: Support, Object: c.successor(), Live: c.s.live, Changes: c.changes}
	if p.poolParts[c.s.origin] && !p.creates() {
		step.Stage = Workers
	}
	name, reused := p.successorName(c, step.Object)
	exists := reused != nil
	step.Reused = reused
	step.Object.SetName(name)
	body := c.body()
	body.SetName(name)
	if !exists && !c.s.foreign {
		step.Body = body
	}
	if !exists && (c.s.foreign || !same(body.Object, step.Object.Object)) {
		step.Inherited = step.Object
	}
	// A template that someone made by hand is theirs to delete.
	if !c.s.foreign && contract.IsNamedAfter(c.s.live.GetName(), c.s.origin.Name) {
		p.predecessors = append(p.predecessors, c.s.live)
	}
	p.remaining = append(p.remaining, cmp.Or(reused, step.Object))
	// The users of two predecessors may come to one successor.
	if p.plan.StepFor(step.Object.Key()) == nil {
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
	live, err := c.live.Client.Fields(result)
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
func (p *planner) successorName(c *comparison, successor *manifest.Object) (name string, reused *manifest.Object) {
	origin := c.s.origin
	candidates := []string{origin.Name}
	for _, entry := range p.Inventory {
		if entry.Kind == origin.Kind && entry.Name != origin.Name && contract.IsNamedAfter(entry.Name, origin.Name) {
			candidates = append(candidates, entry.Name)
		}
	}
	for _, candidate := range candidates {
		if live := p.get(successor, candidate); live != nil && candidate != c.s.live.GetName() && c.isSuccessor(live, successor) {
			return candidate, live
		}
	}
	content, _ := json.Marshal([]any{successor.Object["spec"], successor.GetLabels(), successor.GetAnnotations()}) // it came from JSON
	for {
		name = contract.HashedName(origin.Name, content)
		live := p.get(successor, name)
		if live == nil || name != c.s.live.GetName() && c.isSuccessor(live, successor) {
			return name, live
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
	preview := c.dryRun(named)
	return preview != nil && kube.Same(preview, live) && reclaim(live) == nil
}
