package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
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
	fixed := values.One(values.Namespace, c.Namespace, values.Flag("--namespace"))
	given, isGiven := o.Values.Set(c.client.Notify).Given(values.KubernetesVersion)
	version := c.storedVersion()
	if isGiven {
		full, err := o.FullVersion(given.Text)
		if err != nil {
			return nil, err
		}
		if _, err := label.ParseVersion(full); err != nil {
			return nil, err
		}
		version = label.WithV(full)
		fixed.Put(values.KubernetesVersion, version, values.Flag("--kubernetes-version"))
	} else if version != "" {
		// A newer plan's default must not move the cluster.
		fixed.Put(values.KubernetesVersion, version, values.Stored)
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

// includeOtherWorkers moves the workers that are not from lcm's manifest to the version too.
func (c *Change) includeOtherWorkers(version string) {
	for _, worker := range c.Cluster.OwnWorkers() {
		key := worker.Key()
		// A managed pool may leave the version to its control plane.
		if worker.Text(workersVersion...) == "" || worker.IsDeleting() {
			continue
		}
		desired := find(c.request.Desired, key)
		if desired == nil {
			desired = plan.Snapshot(worker)
			c.request.Stored = slices.DeleteFunc(c.request.Stored, func(object *manifest.Object) bool { return object.Key() == key })
			c.request.Stored = append(c.request.Stored, plan.Snapshot(worker))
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

func (c *Change) warnOfOldImage() {
	moves := slices.ContainsFunc(c.Steps, func(step plan.Step) bool {
		return step.Stage == plan.ControlPlane && step.Touches("spec.version")
	})
	rotates := slices.ContainsFunc(c.Steps, func(step plan.Step) bool { return step.Action == plan.Rotate })
	if moves && !rotates && len(plan.Templates(c.Cluster.ControlPlane)) > 0 {
		c.Warnings = append(c.Warnings,
			"no machine template changes; if the machines' image holds Kubernetes, name the new one with --set or --overlay")
	}
}
