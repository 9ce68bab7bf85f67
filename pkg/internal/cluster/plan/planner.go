package plan

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// states are one object in each state. All but desired may be nil.
type states struct {
	stored, attempted, desired, live *manifest.Object
	// origin names the object in the manifest.
	origin  manifest.Key
	partial bool
}

type planner struct {
	Request
	live Live
	plan Plan
	// err is the first failed read. A failed read gives nothing, and the plan is then dropped.
	err error

	stored, attempted, desired map[manifest.Key]*manifest.Object
	// templates marks the desired objects that get a successor in place of a change.
	templates map[manifest.Key]bool
	// poolParts marks what a MachinePool makes its machines from.
	poolParts map[manifest.Key]bool
	// cluster is the desired Cluster, and plane names its control plane.
	cluster *manifest.Object
	plane   manifest.Key
	// creating says that the Cluster does not exist.
	creating bool
	// installer is the field manager of the tool that made an adopted cluster.
	installer string

	// inUse has the live name of each template of the manifest.
	inUse map[manifest.Key]string
	// resolved has, for a template of the manifest and a live name, the name that its users get.
	resolved map[templateUse]string
	// remaining holds the manifest's objects as they will be.
	remaining    []*manifest.Object
	predecessors []*manifest.Object
}

func newPlanner(request Request, live Live) *planner {
	p := &planner{
		Request: request, live: live, stored: byKey(request.Stored), attempted: byKey(request.Attempted), desired: byKey(request.Desired),
		templates: map[manifest.Key]bool{}, poolParts: map[manifest.Key]bool{},
		inUse: map[manifest.Key]string{}, resolved: map[templateUse]string{},
	}
	for _, object := range p.Desired {
		if object.GroupKind() == kinds.Cluster && p.cluster == nil {
			p.cluster, p.plane = object, Referent(object, "spec", "controlPlaneRef")
			p.creating = p.get(object, object.GetName()) == nil
		}
		for _, ref := range references(object) {
			p.templates[ref.key] = p.templates[ref.key] || ref.rotates
			p.poolParts[ref.key] = p.poolParts[ref.key] || object.GroupKind() == kinds.MachinePool
		}
	}
	for _, owner := range slices.Concat(p.Desired, p.Stored) {
		p.noteTemplatesInUse(owner)
	}
	if p.Adopt {
		p.installer = p.findInstaller()
	}
	return p
}

func (p *planner) statesOf(desired *manifest.Object) states {
	key := desired.Key()
	return states{
		stored: p.stored[key], attempted: p.attempted[key], desired: desired, live: p.get(desired, key.Name),
		origin: key, partial: p.Partial[key],
	}
}

// place plans an object that keeps its name.
func (p *planner) place(s states) {
	switch {
	case s.live == nil && p.wasDeleted(s):
		p.warnf("%s was deleted from the cluster, and is left out; --force-conflicts restores it", s.desired)
	case s.live == nil:
		p.create(p.withLiveNames(s))
	default:
		s = p.withLiveNames(s)
		p.update(s, p.compare(s))
	}
}

// wasDeleted reports whether a missing object is one that someone removed, and that is to stay away.
func (p *planner) wasDeleted(s states) bool {
	if p.Exact || p.Force || s.stored == nil || p.Attempted != nil && s.attempted == nil {
		return false
	}
	// An inferred manifest also holds what a newer bundle adds.
	return !p.Inferred || IsWorkers(s.desired.GroupKind())
}

func (p *planner) create(s states) {
	p.remaining = append(p.remaining, s.desired)
	p.plan.Steps = append(p.plan.Steps, Step{Action: Create, Stage: p.stageOf(s.desired), Object: s.desired, Body: s.desired})
}

func (p *planner) update(s states, c *comparison) {
	step := Step{
		Action: Update, Stage: p.stageOf(s.desired), Object: c.result(), Live: s.live,
		Changes: c.changes, Edit: s.partial || c.needsEdit,
	}
	if !s.partial {
		step.Body = c.body()
	}
	p.remaining = append(p.remaining, step.Object)
	switch {
	case s.live.IsDeleting():
		p.refusef("%s is being deleted; run again when it is gone", s.live)
	case len(c.changes) > 0:
		p.checkShared(s.live)
		p.checkFixed(s, c.changes)
		p.plan.Steps = append(p.plan.Steps, step)
	case p.Adopt && !s.partial && c.owners.applied.Empty():
		step.Action = Adopt
		p.plan.Steps = append(p.plan.Steps, step)
	}
}

func (p *planner) stageOf(object *manifest.Object) Stage {
	switch key := object.Key(); {
	case key.GroupKind == kinds.Cluster:
		return ControlPlane
	case p.creating:
		// Nothing is provisioned before the Cluster exists.
		return Support
	case key == p.plane:
		return ControlPlane
	case IsWorkers(key.GroupKind), p.poolParts[key]:
		return Workers
	}
	return Support
}

func (p *planner) checkShared(live *manifest.Object) {
	if p.Overwrite {
		return
	}
	if users := p.users(live); len(users) > 0 {
		p.conflictf("%s would change, and is not this cluster's alone: %s uses it too; give it a name of its own, or pass --overwrite",
			live, message.List(users))
	}
}

// get returns the live object with the kind and namespace of another, in its API version.
func (p *planner) get(like *manifest.Object, name string) *manifest.Object {
	return p.getKind(like.GroupVersionKind(), like.GetNamespace(), name)
}

func (p *planner) getKind(gvk schema.GroupVersionKind, namespace, name string) *manifest.Object {
	object, err := p.live.Get(gvk, namespace, name)
	p.err = cmp.Or(p.err, err)
	return object
}

func (p *planner) users(live *manifest.Object) []string {
	if kind := live.GroupKind(); kind == kinds.Cluster || IsWorkers(kind) || live.Key() == p.plane {
		return nil
	}
	users, err := p.live.Users(live.Key())
	p.err = cmp.Or(p.err, err)
	return users
}

// fields returns the fields of a desired object, and refuses the plan if the object does not fit its schema.
func (p *planner) fields(desired *manifest.Object) *fieldpath.Set {
	set, err := p.live.Fields(desired)
	if err != nil {
		p.refusef("the server refuses %s: %v", desired, err)
		return fieldpath.NewSet()
	}
	return set
}

func (p *planner) warnf(format string, args ...any) {
	p.plan.Warnings = appendOnce(p.plan.Warnings, fmt.Sprintf(format, args...))
}

func (p *planner) conflictf(format string, args ...any) {
	p.plan.Conflicts = appendOnce(p.plan.Conflicts, fmt.Sprintf(format, args...))
}

func (p *planner) refusef(format string, args ...any) {
	p.plan.Refusals = appendOnce(p.plan.Refusals, fmt.Sprintf(format, args...))
}

func appendOnce(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

func byKey(objects []*manifest.Object) map[manifest.Key]*manifest.Object {
	found := make(map[manifest.Key]*manifest.Object, len(objects))
	for _, object := range objects {
		found[object.Key()] = object
	}
	return found
}

// IsWorkers reports whether a kind is a group of workers.
func IsWorkers(kind schema.GroupKind) bool {
	return kind == kinds.MachineDeployment || kind == kinds.MachinePool
}
