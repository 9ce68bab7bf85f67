package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// states are one object in each state. All but desired may be nil.
type states struct {
	stored, attempted, desired, live *manifest.Object
	// origin names the object in the manifest.
	origin  manifest.Key
	foreign bool
}

// copy returns states whose manifests can be changed.
func (s states) copy() states {
	s.stored, s.attempted, s.desired = s.stored.Copy(), s.attempted.Copy(), s.desired.Copy()
	return s
}

// A planner lives for one call of Make.
type planner struct {
	Request
	ctx  context.Context
	live Live
	plan Plan
	// read holds what the server has answered. err is the first failed read: it gives nothing, and the plan is then dropped.
	read map[query]*manifest.Object
	err  error

	stored, attempted, desired manifest.Index
	// templates marks the desired objects that get a successor in place of a change.
	templates map[manifest.Key]bool
	// poolParts marks what a MachinePool makes its machines from.
	poolParts map[manifest.Key]bool
	// cluster is the desired Cluster.
	cluster      *manifest.Object
	controlPlane manifest.Key
	// installer is the field manager of the tool that made an adopted cluster.
	installer string

	// inUse has the live name of each template of the manifest.
	inUse map[manifest.Key]string
	// resolved has, for each use of a template, the name that its users get.
	resolved map[templateUse]string
	// remaining holds the manifest's objects as they will be.
	remaining    []*manifest.Object
	predecessors []*manifest.Object
}

type query struct {
	gvk             schema.GroupVersionKind
	namespace, name string
}

func newPlanner(ctx context.Context, request Request, live Live) *planner {
	p := &planner{
		Request: request, ctx: ctx, live: live, read: map[query]*manifest.Object{},
		stored: manifest.NewIndex(request.Stored), attempted: manifest.NewIndex(request.Attempted),
		desired: manifest.NewIndex(request.Desired), templates: contract.Templates(request.Desired),
		poolParts: map[manifest.Key]bool{}, cluster: contract.ClusterIn(request.Desired),
		inUse: map[manifest.Key]string{}, resolved: map[templateUse]string{},
	}
	p.controlPlane = contract.ControlPlaneOf(p.cluster)
	for _, object := range p.Desired {
		for _, ref := range contract.References(object) {
			p.poolParts[ref.Key] = p.poolParts[ref.Key] || object.GroupKind() == kinds.MachinePool
		}
	}
	for _, owner := range slices.Concat(p.Desired, p.Stored) {
		p.noteTemplatesInUse(owner, owner.GetName())
	}
	if p.Origin == Adopted {
		p.installer = p.findInstaller()
	}
	return p
}

// creates reports whether the Cluster has yet to exist.
func (p *planner) creates() bool { return p.live.Cluster == nil }

func (p *planner) statesOf(desired *manifest.Object) states {
	key := desired.Key()
	return states{
		stored: p.stored[key], attempted: p.attempted[key], desired: desired, live: p.get(desired, key.Name),
		origin: key, foreign: p.foreign[key],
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
	if p.isExact || p.allow.Edits || s.stored == nil || p.Attempted != nil && s.attempted == nil {
		return false
	}
	// An inferred manifest also holds what a newer bundle adds.
	return p.Origin != Inferred || contract.IsWorkers(s.desired.GroupKind())
}

func (p *planner) create(s states) {
	p.remaining = append(p.remaining, s.desired)
	step := Step{Action: diff.Create, Stage: p.stageOf(s.desired), Object: s.desired, Body: s.desired}
	if hasNoFields(s.desired) {
		step.Inherited, step.Body = s.desired.Copy(), nil
		step.Inherited.SetAnnotations(map[string]string{createdAnnotation: "true"})
	}
	p.plan.Steps = append(p.plan.Steps, step)
}

// createdAnnotation gives an empty object a field. Without one the server notes no manager, and lcm could not tell it from others'.
const createdAnnotation = "lcm." + kinds.CoreGroup + "/created"

func hasNoFields(object *manifest.Object) bool {
	for name, content := range object.Object {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata"}, name) && content != nil && !isEmpty(content) {
			return false
		}
	}
	return len(object.GetLabels())+len(object.GetAnnotations()) == 0
}

func (p *planner) update(s states, c *comparison) {
	if len(c.changes) > 0 {
		p.checkShared(s.live)
		p.checkFixed(s, c.changes)
	}
	if reclaiming := reclaim(s.live); reclaiming != nil {
		c.changes, c.needsEdit = append(c.changes, reclaiming...), true
	}
	step := Step{
		Action: diff.Update, Stage: p.stageOf(s.desired), Object: c.result(), Live: s.live,
		Changes: c.changes, Edit: s.foreign || c.needsEdit,
	}
	if !s.foreign {
		step.Body = c.body()
	}
	p.remaining = append(p.remaining, step.Object)
	switch {
	case s.live.IsDeleting():
		p.refusef("%s is being deleted; run again when it is gone", s.live)
	case len(c.changes) > 0:
		p.plan.Steps = append(p.plan.Steps, step)
	case p.Origin == Adopted && !s.foreign && c.owners.applied.Empty():
		step.Action = diff.Adopt
		p.plan.Steps = append(p.plan.Steps, step)
	}
}

func (p *planner) stageOf(object *manifest.Object) Stage {
	switch key := object.Key(); {
	case key.GroupKind == kinds.Cluster:
		return ControlPlane
	case p.creates():
		// Nothing is provisioned before the Cluster exists.
		return Support
	case key == p.controlPlane:
		return ControlPlane
	case contract.IsWorkers(key.GroupKind), p.poolParts[key]:
		return Workers
	}
	return Support
}

func (p *planner) checkShared(live *manifest.Object) {
	if p.allow.Shared {
		return
	}
	if users := p.users(live); len(users) > 0 {
		p.conflictf(overwriteHint("give it a name of its own"), "%s would change, and is not this cluster's alone: %s too",
			live, usage.Using(users))
	}
}

// get returns the live object with the kind and namespace of another, in its API version.
func (p *planner) get(like *manifest.Object, name string) *manifest.Object {
	return p.getKind(like.GroupVersionKind(), like.GetNamespace(), name)
}

func (p *planner) getKind(gvk schema.GroupVersionKind, namespace, name string) *manifest.Object {
	q := query{gvk, namespace, name}
	if _, isRead := p.read[q]; !isRead {
		object, err := p.live.Client.Get(p.ctx, gvk, namespace, name)
		p.read[q], p.err = object, cmp.Or(p.err, err)
	}
	return p.read[q]
}

// getIfPermitted returns a referent that only makes the impact more exact. Scaling needs no right to read templates.
func (p *planner) getIfPermitted(ref contract.Reference) *manifest.Object {
	earlier := p.err
	object := p.getKind(ref.Key.WithVersion(ref.Version), ref.Key.Namespace, ref.Key.Name)
	if apierrors.IsForbidden(p.err) {
		p.err = earlier
	}
	return object
}

// dryRun returns what the server would make of applying an object, or nil if it refuses. The dry run of the step
// reports a refusal that matters. Without an answer, the planner would take the server's defaults for changes.
func (p *planner) dryRun(object *manifest.Object) *manifest.Object {
	result, err := p.live.Client.Preview(p.ctx, object)
	if kube.Transient(err) && !kube.WebhookDown(err) && !meta.IsNoMatchError(err) {
		p.err = cmp.Or(p.err, err)
	}
	return result
}

// users names the other clusters that use an object.
func (p *planner) users(live *manifest.Object) []string {
	key := live.Key()
	isOwn := key == p.cluster.Key() || key == p.controlPlane || key == contract.InfrastructureOf(p.cluster) ||
		key.Group == kinds.CoreGroup && contract.ClusterName(live) != ""
	if isOwn && cmp.Or(contract.ClusterName(live), p.cluster.GetName()) == p.cluster.GetName() && !p.creates() {
		return nil
	}
	users, err := p.live.Usage.OtherUsers(p.ctx, p.cluster.Key(), key)
	p.err = cmp.Or(p.err, err)
	return users
}

// fields returns the fields of a desired object, and refuses the plan if the object does not fit its schema.
func (p *planner) fields(desired *manifest.Object) *fieldpath.Set {
	set, err := p.live.Client.Fields(desired)
	if err != nil {
		p.refusef("the server refuses %s: %v", desired, err)
		return fieldpath.NewSet()
	}
	return set
}

func (p *planner) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.plan.Warnings, text) {
		p.plan.Warnings = append(p.plan.Warnings, text)
	}
}

func (p *planner) conflictf(hint message.Hint, format string, args ...any) {
	p.plan.Conflicts = appendOnce(p.plan.Conflicts, message.WithHint(fmt.Errorf(format, args...), hint))
}

// overwriteHint offers a way out, or else to change what other clusters use.
func overwriteHint(wayOut string) message.Hint {
	return message.Hint{CommandLine: wayOut + ", or pass --overwrite", API: wayOut + ", or set Overwrite"}
}

func (p *planner) refusef(format string, args ...any) {
	p.plan.Refusals = appendOnce(p.plan.Refusals, fmt.Errorf(format, args...))
}

// appendOnce is needed since a template is planned once for each of its live forms.
func appendOnce(list []error, err error) []error {
	if slices.ContainsFunc(list, func(other error) bool { return other.Error() == err.Error() }) {
		return list
	}
	return append(list, err)
}
