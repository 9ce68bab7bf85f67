package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// requestForeign is for the upgrade of a cluster that lcm did not create. It stays its own tool's, and gets no record.
func (c *Change) requestForeign(ctx context.Context, o Options, version string) error {
	if len(o.Unset)+len(o.RemoveOverlays) > 0 {
		return noRecordError(c.Name)
	}
	o.Values.Env = nil
	set := o.Values.Set(c.client.Notify)
	if _, hasPlan := set.Given(values.Infrastructure); hasPlan {
		return c.requestImages(o, version)
	}
	if len(o.Overlays) == 0 {
		for name := range set.All() {
			if !slices.Contains([]string{values.ClusterName, values.Namespace, values.KubernetesVersion}, name) {
				return errors.New("lcm did not create this cluster, so values need its provider and plan (-i, -p) " +
					"and all their other values; an --overlay needs neither")
			}
		}
		if !c.request.Version {
			return fmt.Errorf("%w, or give the new version with --kubernetes-version", noRecordError(c.Name))
		}
	}
	before, err := c.snapshot(ctx)
	if err != nil {
		return err
	}
	after, err := o.Overlay(before, set, o.Overlays)
	if err != nil {
		return err
	}
	c.request.Force, c.request.Overwrite = o.Force, o.Overwrite
	c.request.Counts.InputsChanged = true
	c.request.Stored, c.request.Desired = plan.Normalize(before), plan.Normalize(after)
	c.markPartial(before...)
	for _, object := range before {
		if changed := find(c.request.Desired, object.Key()); changed != nil {
			dropRepeats(object, changed)
		} else {
			c.client.Notify.Warnf("the new manifest lacks %s; an upgrade deletes nothing, so remove it with kubectl", object)
		}
	}
	if c.request.Version {
		setVersion(c.request.Desired, version, true)
	}
	return checkRead(set)
}

// requestImages compares the whole plan with the cluster, so that refuseBeyondImages sees every difference.
func (c *Change) requestImages(o Options, version string) error {
	rendered, err := o.Generate(o.Inputs)
	if err != nil {
		return err
	}
	if err := c.checkIdentity(rendered); err != nil {
		return err
	}
	setVersion(rendered.Objects(), version, c.request.Version)
	c.setStates(o, rendered)
	c.Next, c.request.Adopt = nil, true
	for _, count := range []*plan.Count{&c.request.Counts.ControlPlane, &c.request.Counts.Workers} {
		count.Set = count.Given
	}
	c.markPartial(c.request.Desired...)
	return checkRead(rendered.Set)
}

// refuseBeyondImages allows only what an upgrade needs: versions, counts, the machines' infrastructure and a
// topology's variables. Any other difference may come from a value that the user forgot.
func (c *Change) refuseBeyondImages() {
	allowed := slices.Concat(plan.VersionPaths, []string{
		"spec.replicas", "spec.topology.variables", "spec.topology.controlPlane.replicas",
		"spec.topology.workers.machineDeployments.*.replicas",
		"spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef", "spec.template.spec.infrastructureRef",
	})
	var others []string
	for _, step := range c.Steps {
		isMachines := step.Live != nil && slices.ContainsFunc(c.Cluster.Groups(), func(group *manifest.Object) bool {
			return slices.Contains(plan.Templates(group), step.Live.Key()) && step.Live.GroupKind().Group != kinds.BootstrapGroup
		})
		if !isMachines && (step.Action != plan.Update || !step.OnlyTouches(allowed...)) {
			others = append(others, step.Object.String())
		}
	}
	if len(others) > 0 {
		c.Refusals = append(c.Refusals, fmt.Sprintf("lcm did not create this cluster, and these values would also change %s; "+
			"take it over with `lcm cluster apply --adopt`, or use an --overlay alone", message.List(others)))
	}
}

// snapshot returns the live objects that an upgrade can change, as a manifest.
func (c *Change) snapshot(ctx context.Context) ([]*manifest.Object, error) {
	objects := c.snapshotGroups()
	for _, group := range objects[1:] {
		for _, key := range plan.Templates(group) {
			template, err := c.client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
			if err != nil {
				return nil, err
			}
			if template != nil && find(objects, key) == nil {
				objects = append(objects, plan.Snapshot(template))
			}
		}
	}
	return objects, nil
}

// snapshotGroups returns the Cluster and then those of its groups that no topology shapes.
func (c *Change) snapshotGroups() []*manifest.Object {
	objects := []*manifest.Object{plan.Snapshot(c.Cluster.Object)}
	if !c.Cluster.HasTopology() && c.Cluster.ControlPlane != nil {
		objects = append(objects, plan.Snapshot(c.Cluster.ControlPlane))
	}
	for _, worker := range c.Cluster.OwnWorkers() {
		objects = append(objects, plan.Snapshot(worker))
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
