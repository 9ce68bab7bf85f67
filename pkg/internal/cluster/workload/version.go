package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Version returns the Kubernetes version that the cluster is meant to have, or "".
func (c *Cluster) Version() string {
	if c.HasTopology() || c.ControlPlane == nil {
		return c.Text("spec", "topology", "version")
	}
	return c.ControlPlane.Text("spec", "version")
}

// Running returns the versions that the cluster runs, from the lowest.
func (c *Cluster) Running() []string {
	var versions []string
	for _, group := range c.Groups() {
		versions = append(versions, reported(group)...)
	}
	for _, machine := range c.Machines {
		if machine.Text("status", "nodeRef", "name") != "" {
			kubelet, asked := machine.Text("status", "nodeInfo", "kubeletVersion"), machine.Text("spec", "version")
			versions = append(versions, cmp.Or(kubelet, asked))
		}
	}
	return sorted(versions)
}

// PlaneVersion returns the lowest version that the control plane runs, or "".
func (c *Cluster) PlaneVersion() string {
	if c.ControlPlane == nil {
		return ""
	}
	return cmp.Or(reported(c.ControlPlane)...)
}

// reported returns the versions in a group's status, from the lowest.
func reported(group *manifest.Object) []string {
	versions := []string{group.Text("status", "version")}
	for _, item := range group.Maps("status", "versions") {
		versions = append(versions, manifest.New(item).Text("version"))
	}
	return sorted(versions)
}

func sorted(versions []string) []string {
	versions = slices.DeleteFunc(versions, func(version string) bool { return release(version) == nil })
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(release(a).Compare(release(b)), cmp.Compare(a, b)) })
	return slices.Compact(versions)
}

// release parses a version without what vendors append to it, such as -gke.100. It is nil for other text.
func release(text string) *semver.Version {
	version, err := semver.NewVersion(text)
	if err != nil {
		return nil
	}
	return semver.New(version.Major(), version.Minor(), version.Patch(), "", "")
}

// reaches reports whether a running version is at least the wanted one. A managed service may pick a later patch.
func reaches(running, wanted string) bool {
	have, want := release(running), release(wanted)
	return want == nil || have != nil && !have.LessThan(want)
}

// CheckUpgrade refuses a version that is lower than the cluster's. Unless core chains the upgrades, it also
// refuses one that skips a minor version.
func (c *Cluster) CheckUpgrade(version string, chained bool) error {
	target := release(version)
	if target == nil || c.ControlPlane == nil && !c.HasTopology() {
		return fmt.Errorf("cluster %s has no control plane with a version", c.GetName())
	}
	// A control plane that is still on its way to its version must not be sent two ahead.
	running := c.PlaneVersion()
	for _, worker := range c.Workers {
		if running == "" {
			running = worker.Text("spec", "template", "spec", "version")
		}
	}
	for _, current := range []string{c.Version(), running} {
		switch from := release(current); {
		case from == nil:
		case target.LessThan(from):
			return fmt.Errorf("cluster %s has %s, so %s would be a downgrade", c.GetName(), current, version)
		case !chained && (target.Major() != from.Major() || target.Minor() > from.Minor()+1):
			return fmt.Errorf("an upgrade from %s to %s would skip a minor version; go to v%d.%d first",
				current, version, from.Major(), from.Minor()+1)
		}
	}
	return nil
}
