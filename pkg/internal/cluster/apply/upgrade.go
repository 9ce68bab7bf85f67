package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// Upgrade plans to put the given inputs and today's BOM over a cluster's stored inputs. What others changed stays.
func Upgrade(ctx context.Context, cluster *workload.Cluster, o Options) (*Change, error) {
	c, err := forCluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if other := o.Values.Flags[values.Namespace]; other != nil && other.Text != c.Namespace {
		return nil, fmt.Errorf("%s gives another namespace than that of cluster %s, which cannot move", other.Source, c.Name)
	}
	fixed := values.One(values.Namespace, c.Namespace, "--namespace")
	given, isGiven := o.Values.Set(c.client.Notify).Given(values.KubernetesVersion)
	version := c.storedVersion()
	if isGiven {
		if given.Text, err = o.FullVersion(given.Text); err != nil {
			return nil, err
		}
		if _, err := label.ParseVersion(given.Text); err != nil {
			return nil, err
		}
		version = "v" + strings.TrimPrefix(given.Text, "v")
		fixed.Put(values.KubernetesVersion, version, "--kubernetes-version")
	} else if version != "" {
		// A newer plan's default must not move the cluster.
		fixed.Put(values.KubernetesVersion, version, values.Kept)
	}
	o.Values, c.request.Version = o.Values.Under(fixed), isGiven
	if c.Record == nil {
		err = c.requestForeign(ctx, o, version)
	} else {
		err = c.requestStored(o, version)
	}
	if err != nil {
		return nil, err
	}
	if isGiven {
		c.includeOtherWorkers(version)
		if err := cluster.CheckUpgrade(version, c.chainsUpgrades(ctx)); err != nil {
			return nil, err
		}
	}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	if c.request.Adopt && c.Record == nil {
		c.refuseBeyondImages()
	}
	c.warnOfOldImage()
	return c, nil
}

// storedVersion returns the version that the cluster's inputs ask for, or else the one that it has.
func (c *Change) storedVersion() string {
	var stored, rendered string
	if c.Record != nil {
		stored, rendered = c.Record.Latest().Values[values.KubernetesVersion].Text, versionIn(c.Record.Latest().Objects())
	}
	live := c.Cluster.Version()
	return cmp.Or(stored, rendered, live)
}

func (c *Change) requestStored(o Options, version string) error {
	inputs, err := o.over(c.Record.Latest(), c.client.Notify)
	if err != nil {
		return err
	}
	rendered, err := o.Generate(inputs)
	if err != nil {
		return err
	}
	if err := checkRead(rendered.Set); err != nil {
		return err
	}
	if err := c.checkIdentity(rendered); err != nil {
		return err
	}
	setVersion(rendered.Objects(), version, c.request.Version || versionIn(c.Record.Latest().Objects()) != "")
	c.request.Adopt = c.Record.Applied == nil
	c.setStates(o, rendered)
	c.request.Restated = o.restated(inputs, c.request.Desired)
	return nil
}

// versionHolder returns the object and the path at which a manifest has its control plane's version. The object may be nil.
func versionHolder(objects []*manifest.Object) (*manifest.Object, manifest.Path) {
	cluster := clusterIn(objects)
	if cluster == nil {
		return nil, nil
	}
	if class, _ := kinds.ClassOf(cluster); class != "" {
		return cluster, manifest.Path{"spec", "topology", "version"}
	}
	return find(objects, plan.Referent(cluster, "spec", "controlPlaneRef")), manifest.Path{"spec", "version"}
}

func versionIn(objects []*manifest.Object) string {
	if holder, path := versionHolder(objects); holder != nil {
		return holder.Text(path...)
	}
	return ""
}

var workersVersion = manifest.Path{"spec", "template", "spec", "version"}

// setVersion moves a manifest to a version that its plan does not read from the values. Workers that it holds
// at another version than the control plane stay. add allows giving a version to a control plane that has none.
func setVersion(objects []*manifest.Object, version string, add bool) {
	holder, path := versionHolder(objects)
	if holder == nil || version == "" {
		return
	}
	planned := holder.Text(path...)
	if label.SameVersion(planned, version) || planned == "" && (!add || holdsVersion(holder, version)) {
		return
	}
	holder.Put(version, path...)
	for _, object := range objects {
		if plan.IsWorkers(object.GroupKind()) && planned != "" && object.Text(workersVersion...) == planned {
			object.Put(version, workersVersion...)
		}
	}
}

// holdsVersion reports whether a managed control plane has a version in a field of its own.
func holdsVersion(plane *manifest.Object, version string) (found bool) {
	manifest.Walk(plane.Object["spec"], func(_ manifest.Path, content any) {
		text, _ := content.(string)
		found = found || strings.TrimPrefix(text, "v") == strings.TrimPrefix(version, "v")
	})
	return found
}

// includeOtherWorkers moves the workers that are not from lcm's manifest to the version too.
func (c *Change) includeOtherWorkers(version string) {
	for _, worker := range c.Cluster.OwnWorkers() {
		key := worker.Key()
		// A managed pool may leave the version to its control plane.
		if worker.Text(workersVersion...) == "" || worker.GetDeletionTimestamp() != nil {
			continue
		}
		desired := find(c.request.Desired, key)
		if desired == nil {
			desired = plan.Snapshot(worker)
			c.request.Stored = append(slices.DeleteFunc(c.request.Stored, func(object *manifest.Object) bool { return object.Key() == key }), plan.Snapshot(worker))
			c.request.Desired = append(c.request.Desired, desired)
			c.markPartial(desired)
		}
		if c.request.Partial[key] {
			desired.Put(version, workersVersion...)
		}
	}
}

func (c *Change) markPartial(objects ...*manifest.Object) {
	if c.request.Partial == nil {
		c.request.Partial = map[manifest.Key]bool{}
	}
	for _, object := range objects {
		c.request.Partial[object.Key()] = true
	}
}

// checkVersion refuses a plan that takes the control plane to a version that it cannot go to.
func (c *Change) checkVersion(ctx context.Context) error {
	holder, path := versionHolder(c.request.Desired)
	moves := holder != nil && slices.ContainsFunc(c.Steps, func(step plan.Step) bool {
		return step.Object.Key() == holder.Key() && step.Touches(strings.Join(path, "."))
	})
	if c.Cluster == nil || !moves || holder.Text(path...) == "" {
		return nil
	}
	return c.Cluster.CheckUpgrade(holder.Text(path...), c.chainsUpgrades(ctx))
}

// chainsUpgrades reports whether the cluster's class tells core the versions to go through.
func (c *Change) chainsUpgrades(ctx context.Context) bool {
	for _, key := range plan.Templates(clusterIn(c.request.Desired)) {
		class := find(c.request.Desired, key)
		if class == nil {
			class, _ = c.client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name) // without it, one minor version is safe
		}
		if class != nil {
			versions, _ := manifest.Path{"spec", "kubernetesVersions"}.In(class.Object).([]any)
			return len(versions) > 0 || class.Text("spec", "upgrade", "external", "generateUpgradePlanExtension") != ""
		}
	}
	return false
}

func (c *Change) warnOfOldImage() {
	moves := slices.ContainsFunc(c.Steps, func(step plan.Step) bool { return step.Stage == plan.ControlPlane && step.Touches("spec.version") })
	rotates := slices.ContainsFunc(c.Steps, func(step plan.Step) bool { return step.Action == plan.Rotate })
	if moves && !rotates && len(plan.Templates(c.Cluster.ControlPlane)) > 0 {
		c.Warnings = append(c.Warnings, "no machine template changes; if the machines' image holds Kubernetes, name the new one with --set or --overlay")
	}
}
