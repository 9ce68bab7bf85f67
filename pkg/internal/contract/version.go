package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// VersionPaths are where the contract has a Kubernetes version.
var VersionPaths = []string{"spec.version", "spec.topology.version", "spec.template.spec.version"}

// VersionHolder returns the object and the path at which a manifest has its control plane's version. The object may be nil.
func VersionHolder(objects []*manifest.Object) (*manifest.Object, manifest.Path) {
	cluster := ClusterIn(objects)
	if cluster == nil {
		return nil, nil
	}
	if class, _ := kinds.ClassOf(cluster); class != "" {
		return cluster, manifest.Path{"spec", "topology", "version"}
	}
	return manifest.NewIndex(objects)[ControlPlaneOf(cluster)], manifest.Path{"spec", "version"}
}

// VersionIn returns the version of a manifest's control plane, or "".
func VersionIn(objects []*manifest.Object) string {
	if holder, path := VersionHolder(objects); holder != nil {
		return holder.Text(path...)
	}
	return ""
}

// ChainsUpgrades reports whether a class, which may be nil, tells core the versions to go through.
func ChainsUpgrades(class *manifest.Object) bool {
	versions, _ := at(class, "spec.kubernetesVersions").([]any)
	return len(versions) > 0 || at(class, "spec.upgrade.external.generateUpgradePlanExtension") != nil
}

// A StepError says that a control plane cannot go from one version to another.
type StepError struct{ Problem, Fix string }

func (e *StepError) Error() string { return e.Problem + "; " + e.Fix }

// CheckStep refuses a lower version and, unless core chains the upgrades, one that skips a minor version. It does
// not judge text that is no version.
func CheckStep(from, to string, chained bool) *StepError {
	switch old, now := release(from), release(to); {
	case old == nil || now == nil:
	case now.LessThan(old):
		return &StepError{fmt.Sprintf("a control plane cannot go back from %s to %s, which would be a downgrade", from, to), "keep the version"}
	case !chained && (now.Major() != old.Major() || now.Minor() > old.Minor()+1):
		return &StepError{
			fmt.Sprintf("an upgrade from %s to %s would skip a minor version", from, to), fmt.Sprintf("go to v%d.%d first", old.Major(), old.Minor()+1),
		}
	}
	return nil
}

// CheckUpgrade is CheckStep from the version that a cluster is meant to have, and from the one that it runs: a control
// plane that is still on its way must not be sent two ahead.
func (c *Cluster) CheckUpgrade(version string, chained bool) error {
	if release(version) == nil || c.ControlPlane == nil && !c.HasTopology() {
		return fmt.Errorf("cluster %s has no control plane with a version", c.GetName())
	}
	var running string
	if c.ControlPlane != nil {
		running = cmp.Or(reported(c.ControlPlane)...)
	}
	for _, worker := range c.Workers {
		running = cmp.Or(running, worker.Text(WorkersVersionPath...))
	}
	for _, from := range []string{c.Version(), running} {
		if err := CheckStep(from, version, chained); err != nil {
			return err
		}
	}
	return nil
}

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

// IsKubernetes reports whether a version is one of Kubernetes. A control plane may have that of its distribution, such as 4.19.
func IsKubernetes(version string) bool {
	return release(version) != nil && release(version).Major() == 1
}

// reaches reports whether a group that runs a version has the one that it is meant to have. A later patch counts.
// A service picks the patch of a managed pool itself, and may report none for its control plane.
func (c *Cluster) reaches(running string, group *manifest.Object) bool {
	have, want := release(running), release(c.versionFor(group))
	if want == nil || have == nil {
		return want == nil
	}
	isManagedPool := group.GroupKind() == kinds.MachinePool && (isManaged(c.ControlPlane) || ReferenceFor(group, BootstrapRole).Key.Name == "")
	if isManagedPool || strings.Count(running, ".") < 2 {
		want = semver.New(want.Major(), want.Minor(), 0, "", "")
	}
	return !have.LessThan(want)
}

func (c *Cluster) versionFor(group *manifest.Object) string {
	if group == c.ControlPlane {
		return c.Version()
	}
	return group.Text(WorkersVersionPath...)
}
