package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// CheckUpgrade refuses a version that is lower than the cluster's, or skips a minor version.
func (c *Cluster) CheckUpgrade(version string) error {
	target, err := semver.NewVersion(version)
	if err != nil || c.Version() == "" {
		return fmt.Errorf("cluster %s has no control plane with a version", c.GetName())
	}
	// A control plane that is still on its way to its version must not be sent two ahead.
	running := c.running()
	for _, worker := range c.Workers {
		running = cmp.Or(running, worker.Text("spec", "template", "spec", "version"))
	}
	for _, current := range []string{c.Version(), running} {
		from, err := semver.NewVersion(current)
		switch {
		case err != nil:
		case release(target).LessThan(release(from)):
			return fmt.Errorf("cluster %s has %s, so %s would be a downgrade", c.GetName(), current, version)
		case target.Major() != from.Major() || target.Minor() > from.Minor()+1:
			return fmt.Errorf("an upgrade from %s to %s would skip a minor version; go to v%d.%d first", current, version, from.Major(), from.Minor()+1)
		}
	}
	return c.checkAlive()
}

// release drops what vendors append to a version, such as -gke.100.
func release(version *semver.Version) *semver.Version {
	return semver.New(version.Major(), version.Minor(), version.Patch(), "", "")
}

// running returns the lowest version among the control plane's machines, or "".
func (c *Cluster) running() string {
	if c.ControlPlane == nil {
		return ""
	}
	var listed []*semver.Version
	for _, item := range c.ControlPlane.Maps("status", "versions") {
		if version, err := semver.NewVersion(manifest.New(item).Text("version")); err == nil {
			listed = append(listed, version)
		}
	}
	if len(listed) == 0 {
		return c.ControlPlane.Text("status", "version")
	}
	return cmp.Or(c.ControlPlane.Text("status", "version"), slices.MinFunc(listed, (*semver.Version).Compare).Original())
}

func (c *Cluster) runs(version string) bool {
	running, err := semver.NewVersion(c.running())
	return err == nil && !release(running).LessThan(release(semver.MustParse(version)))
}

// Upgrade moves the control plane to a version that CheckUpgrade accepts and, once it runs that, the
// workers. Every change is tried on the server before the first is made, and a second call goes on
// where one ended. kept is the cluster's record with the pending values, or nil.
func (c *Cluster) Upgrade(ctx context.Context, version string, revision Revision, kept *state.Record, deadline time.Time) error {
	r, err := c.roll(ctx, revision)
	if err != nil {
		return err
	}
	var first, workers []edit
	if c.HasTopology() {
		// Core upgrades a topology's parts in the right order itself.
		first = []edit{r.take(c.Object, version, "spec", "topology", "version")}
	} else {
		first = []edit{r.take(c.ControlPlane, version, "spec", "version")}
	}
	behind := false
	for _, worker := range c.ownWorkers() {
		workers = append(workers, r.take(worker, version, "spec", "template", "spec", "version"))
		behind = behind || worker.Text("spec", "template", "spec", "version") != version
	}
	for _, key := range slices.Backward(r.order) {
		if other, left := r.edits[key]; left {
			first = slices.Insert(first, 0, other)
		}
	}
	if err := cmp.Or(DryRunApply(ctx, c.client, r.added), c.edit(ctx, kube.DryRun, slices.Concat(first, workers))); err != nil {
		return fmt.Errorf("the server refuses the upgrade, so nothing was changed:\n%w", err)
	}
	if version != c.Version() && !c.HasTopology() && len(r.renamed) == 0 {
		c.client.Notify.Warnf("no machine template changes; if the machines' image holds Kubernetes, name the new one with --set or --overlay")
	}
	if kept != nil {
		if err := c.Keep(ctx, kept); err != nil {
			return err
		}
	}
	for _, object := range r.added {
		if _, err := c.client.Apply(ctx, object, kube.Real); err != nil {
			return err
		}
	}
	if err := c.edit(ctx, kube.Real, first); err != nil {
		return err
	}
	if behind {
		if err := c.await(ctx, deadline, func(now *Cluster) string { return now.planePending(version) }); err != nil {
			return fmt.Errorf("%w; the workers are unchanged, and the same command goes on from here", err)
		}
	}
	return c.edit(ctx, kube.Real, workers)
}

func (c *Cluster) planePending(version string) string {
	if c.runs(version) {
		return ""
	}
	return fmt.Sprintf("the control plane of cluster %s to reach %s (it is at %s)", c.GetName(), version, cmp.Or(c.running(), "no version yet"))
}

// AwaitUpgrade waits until every machine is of a version.
func (c *Cluster) AwaitUpgrade(ctx context.Context, version string, deadline time.Time) error {
	return c.await(ctx, deadline, func(now *Cluster) string {
		// Until core has seen a topology's change, its parts look up to date.
		if kube.Stale(now.Object) {
			return "Cluster API to take up the changes to cluster " + c.GetName()
		}
		behind := slices.DeleteFunc(append([]*manifest.Object{now.ControlPlane}, now.Workers...), func(part *manifest.Object) bool {
			if part == nil {
				return true
			}
			all, _ := kube.Number(part, "status.replicas")
			updated, counts := kube.Number(part, "status.upToDateReplicas", "status.updatedReplicas")
			return cmp.Or(part.Text("spec", "template", "spec", "version"), version) == version && !kube.Stale(part) && (!counts || updated >= all)
		})
		if pending := now.planePending(version); pending != "" || len(behind) == 0 {
			return pending
		}
		return "the new machines of " + names(behind)
	})
}

func (c *Cluster) await(ctx context.Context, deadline time.Time, pending func(now *Cluster) string) error {
	return c.client.Wait(ctx, deadline, func() (string, error) {
		now, err := c.reopen(ctx)
		if err != nil {
			return "", err
		}
		return pending(now), now.checkAlive()
	})
}
