package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// findImpact hands the contract the cluster as it is, and as the steps leave it.
func (p *planner) findImpact() {
	for _, step := range p.plan.Steps {
		if step.Action == diff.Delete {
			p.plan.Impact.Deleted = append(p.plan.Impact.Deleted, step.Object.Key())
		}
	}
	// Without a Cluster there are no machines.
	if len(p.plan.Steps) == 0 || p.creates() {
		return
	}
	// A step's objects are in the manifest's API version, so both sides of a comparison must come from it.
	was, will := manifest.Index{}, manifest.Index{}
	roots := append([]*manifest.Object{p.live.Cluster.Object}, p.live.Cluster.Groups()...)
	for _, step := range p.plan.Steps {
		if step.Live != nil {
			was[step.Live.Key()] = step.Live
		}
		will[step.Object.Key()] = step.Object
		if step.Action == diff.Delete {
			will[step.Object.Key()] = nil
		}
		isRoot := slices.ContainsFunc(roots, func(root *manifest.Object) bool { return root.Key() == step.Object.Key() })
		if step.Live != nil && step.Action != diff.Rotate && !isRoot {
			roots = append(roots, step.Live)
		}
	}
	before, after := contract.State{Objects: p.reachable(roots, was)}, contract.State{Objects: p.reachable(roots, will)}
	p.plan.Before, p.plan.After = asWritten(before.Objects), asWritten(after.Objects)
	if p.live.Expand != nil && p.live.Cluster.HasTopology() && slices.ContainsFunc(p.plan.Steps, p.reachesTopology(after)) {
		before.Made, after.Made = p.live.Expand(p.plan.Before), p.live.Expand(p.plan.After)
	}
	p.plan.Impact.Machines = contract.Machines(before, after, contract.KeepNames)
	for _, change := range p.plan.Impact.Machines {
		if change.KeepsImage {
			p.warnf("no machine template changes; if the machine image holds Kubernetes, name the new one with --set or --overlay")
		}
	}
}

// reachable returns some objects and all that they are made from. Where changed has a key, it stands for the server's object.
func (p *planner) reachable(roots []*manifest.Object, changed manifest.Index) (objects []*manifest.Object) {
	seen := map[manifest.Key]bool{}
	add := func(key manifest.Key, live func() *manifest.Object) {
		object, isChanged := changed[key]
		if !isChanged && !seen[key] {
			object = live()
		}
		if object != nil && !seen[key] {
			objects = append(objects, object)
		}
		seen[key] = true
	}
	for _, root := range roots {
		add(root.Key(), func() *manifest.Object { return root })
	}
	for i := 0; i < len(objects); i++ {
		// The class speaks for what core has made from it.
		if contract.FollowsTopology(objects[i]) && objects[i].GroupKind() != kinds.Cluster {
			continue
		}
		for _, ref := range contract.References(objects[i]) {
			add(ref.Key, func() *manifest.Object { return p.getIfPermitted(ref) })
		}
	}
	return objects
}

// reachesTopology returns a function that reports whether a step changes the Cluster, its class or one of that's templates.
func (p *planner) reachesTopology(after contract.State) func(Step) bool {
	templates := contract.Templates(after.Objects)
	return func(step Step) bool {
		return step.Object.GroupKind() == kinds.Cluster && !step.OnlyTouches("metadata") || templates[step.Object.Key()]
	}
}

// asWritten returns live objects as a manifest would have them: without what core has made from a topology.
func asWritten(objects []*manifest.Object) (written []*manifest.Object) {
	for _, object := range objects {
		snapshot := state.Snapshot(object)
		class, _ := kinds.ClassOf(object)
		if class != "" {
			unstructured.RemoveNestedField(snapshot.Object, "spec", "infrastructureRef")
			unstructured.RemoveNestedField(snapshot.Object, "spec", "controlPlaneRef")
		}
		if class != "" || !contract.FollowsTopology(object) {
			written = append(written, snapshot)
		}
	}
	return written
}
