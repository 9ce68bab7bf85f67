package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// upgradeForeign is for a cluster that lcm did not create. It stays its own tool's, and gets no record. version may be "".
func (s subject) upgradeForeign(ctx context.Context, o Options, version string) (*Change, error) {
	if len(o.Unset)+len(o.RemoveOverlays) > 0 {
		return nil, noRecordError(s.Name)
	}
	o.Values.Env = nil
	set := o.Values.Set(s.Client.Notify)
	_, hasPlan := set.Given(values.Infrastructure)
	c := &Change{subject: s, expand: o.Expand}
	c.ownImpact = c.wholeImpact
	var err error
	if hasPlan {
		c.request, err = s.requestImages(o, version)
	} else {
		c.request, err = s.requestOverlays(ctx, o, set, version)
	}
	if err == nil {
		err = c.prepareUpgrade(ctx, version)
	}
	if err == nil && hasPlan {
		c.refuseBeyondImages()
	}
	return c, err
}

// requestOverlays runs the overlays over the live objects.
func (s subject) requestOverlays(ctx context.Context, o Options, set *values.Set, version string) (plan.Request, error) {
	switch {
	case len(o.Overlays) > 0:
	case o.hasValues():
		err := errors.New("lcm did not create this cluster, so values need its provider and plan")
		return plan.Request{}, message.WithHint(err, message.Hint{
			CommandLine: "give -i, -p and all their other values; an --overlay needs neither",
			API:         "give Infrastructure, Plan and all their other values; Overlays need neither",
		})
	case version == "":
		return plan.Request{}, message.WithHint(noRecordError(s.Name), message.Hint{
			CommandLine: "or give the new version with --kubernetes-version", API: "or give the new version in KubernetesVersion",
		})
	}
	before, err := s.snapshot(ctx)
	if err != nil {
		return plan.Request{}, err
	}
	after, err := o.Overlay(before, set, o.Overlays)
	if err != nil {
		return plan.Request{}, err
	}
	stored, desired := state.Normalize(before), state.Normalize(after)
	changed := manifest.NewIndex(desired)
	for _, object := range stored {
		if changed[object.Key()] != nil {
			dropRepeats(object, changed[object.Key()])
		} else {
			s.Client.Notify.Warnf("the new manifest lacks %s; an upgrade deletes nothing, so remove it with kubectl", object)
		}
	}
	if changed[s.key()] == nil {
		return plan.Request{}, errNoCluster
	}
	s.moveTo(desired, version)
	target := plan.Target{Desired: desired, Counts: plan.Counts{InputsChanged: true}, VersionGiven: version != ""}
	return plan.Edit(stored, target, o.Allow.Allow), checkRead(set)
}

// requestImages compares the whole plan with the cluster, so that refuseBeyondImages sees every difference.
func (s subject) requestImages(o Options, version string) (plan.Request, error) {
	rendered, err := o.Generate(o.Inputs)
	if err == nil {
		err = s.checkRendered(rendered)
	}
	if err != nil {
		return plan.Request{}, err
	}
	s.moveTo(rendered.Objects(), cmp.Or(version, s.Cluster.Version()))
	counts, _ := s.counts(rendered, "", func(value values.Value) bool { return value.Source.IsCommandLine() })
	// The values file holds the size at which the cluster began, if any.
	for _, count := range []*plan.Count{&counts.ControlPlane, &counts.Workers} {
		if *count != plan.Given {
			*count = plan.ByDefault
		}
	}
	target := plan.Target{Desired: rendered.Objects(), Traits: rendered.Traits, Counts: counts, VersionGiven: version != ""}
	return plan.Align(target, o.Allow.Allow), nil
}

// refuseBeyondImages allows only what an upgrade needs: versions, counts, the machines' infrastructure and a
// topology's variables. Any other difference may come from a value that the user forgot.
func (c *Change) refuseBeyondImages() {
	allowed := slices.Concat(contract.VersionPaths, []string{
		"spec.replicas", "spec.topology.variables", "spec.topology.controlPlane.replicas",
		"spec.topology.workers.machineDeployments.*.replicas",
		"spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef", "spec.template.spec.infrastructureRef",
	})
	var others []string
	for _, step := range c.Steps {
		isMachines := step.Live != nil && slices.ContainsFunc(c.Cluster.Groups(), func(group *manifest.Object) bool {
			return contract.ReferenceFor(group, contract.InfrastructureRole).Key == step.Live.Key()
		})
		if !isMachines && (step.Action != diff.Update || !step.OnlyTouches(allowed...)) {
			others = append(others, step.Object.String())
		}
	}
	if len(others) > 0 {
		err := fmt.Errorf("lcm did not create this cluster, and these values would also change %s", message.List(others))
		c.Refusals = append(c.Refusals, message.WithHint(err, adoptHint, message.Hint{
			CommandLine: "or use an --overlay alone", API: "or use Overlays alone",
		}))
	}
}

// snapshot returns the live objects that an upgrade can change, as a manifest.
func (s subject) snapshot(ctx context.Context) ([]*manifest.Object, error) {
	objects, seen := s.snapshotGroups(), map[manifest.Key]bool{}
	for _, group := range objects[1:] {
		for _, ref := range contract.References(group) {
			template, err := s.Client.Get(ctx, kube.Any(ref.Key.GroupKind), ref.Key.Namespace, ref.Key.Name)
			if err != nil {
				return nil, err
			}
			if template != nil && !seen[ref.Key] {
				objects, seen[ref.Key] = append(objects, state.Snapshot(template)), true
			}
		}
	}
	return objects, nil
}

// snapshotGroups returns the Cluster and then those of its groups that no topology shapes.
func (s subject) snapshotGroups() []*manifest.Object {
	objects := []*manifest.Object{state.Snapshot(s.Cluster.Object)}
	if !s.Cluster.HasTopology() && s.Cluster.ControlPlane != nil {
		objects = append(objects, state.Snapshot(s.Cluster.ControlPlane))
	}
	for _, worker := range s.Cluster.OwnWorkers() {
		objects = append(objects, state.Snapshot(worker))
	}
	return objects
}

// dropRepeats takes back what an overlay adds to a list that already holds all of it. The overlay sees
// the live objects, so a repeated run would otherwise add its entries again.
func dropRepeats(before, after *manifest.Object) {
	manifest.Walk(before.Object, func(path manifest.Path, content any) {
		old, _ := content.([]any)
		longer, _ := path.In(after.Object).([]any)
		if len(old) > 0 && len(longer) > len(old) && containsAll(old, longer) && containsAll(longer, old) {
			path.Set(after.Object, old)
		}
	})
}

func containsAll(list, items []any) bool {
	for _, item := range items {
		if !slices.ContainsFunc(list, func(other any) bool { return reflect.DeepEqual(item, other) }) {
			return false
		}
	}
	return true
}
