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
	case isBelow(to, from):
		problem := fmt.Sprintf("a control plane cannot go back from %s to %s, which would be a downgrade", from, to)
		return &StepError{problem, "keep the version"}
	case !chained && (now.Major() != old.Major() || now.Minor() > old.Minor()+1):
		problem := fmt.Sprintf("an upgrade from %s to %s would skip a minor version", from, to)
		return &StepError{problem, fmt.Sprintf("go to v%d.%d first", old.Major(), old.Minor()+1)}
	}
	return nil
}

// CheckUpgrade is CheckStep from each version that the control plane runs, so a mistyped one that no node has got does not count.
// Where that is not known, it is from the version that the cluster is meant to have, and from that of its workers.
func (c *Cluster) CheckUpgrade(version string, chained bool) error {
	if release(version) == nil || c.ControlPlane == nil && !c.HasTopology() {
		return fmt.Errorf("cluster %s has no control plane with a version", c.GetName())
	}
	versions := c.controlPlaneVersions()
	if len(versions) == 0 && !c.NeverStarted() {
		versions = []string{c.Version()}
		if len(c.Workers) > 0 {
			versions = sorted(append(versions, c.Workers[0].Text(WorkersVersionPath...)))
		}
	}
	for _, from := range versions {
		// A service may run a later patch than it was asked for, so asking for the same again is no downgrade.
		if version == c.Version() && release(from) != nil && minorOf(from).Equal(minorOf(version)) {
			continue
		}
		if err := CheckStep(from, version, chained); err != nil {
			return err
		}
	}
	return nil
}

// controlPlaneVersions returns those that the control plane runs, from the lowest.
func (c *Cluster) controlPlaneVersions() []string {
	if c.ControlPlane == nil {
		return nil
	}
	return sorted(append(c.runningIn(c.ControlPlane), c.apiServerVersions()...))
}

// apiServerVersions returns those of the control plane's machines that have a node, whatever kubelet their image holds.
func (c *Cluster) apiServerVersions() (versions []string) {
	for _, machine := range c.controlPlaneMachines() {
		if NodeOf(machine) != "" {
			versions = append(versions, machine.Text("spec", "version"))
		}
	}
	return sorted(versions)
}

// CanAbandonVersion reports whether the control plane is known not to run the version that the cluster is meant to have.
func (c *Cluster) CanAbandonVersion() bool {
	versions := c.controlPlaneVersions()
	return c.NeverStarted() || len(versions) > 0 && release(c.Version()) != nil && isBelow(versions[len(versions)-1], c.Version())
}

// FallbackVersion returns the version that a topology's control plane must have so that core can take it to the topology's.
func (c *Cluster) FallbackVersion() string {
	asked, running := c.ControlPlane.Text("spec", "version"), c.apiServerVersions()
	switch {
	case asked == c.Version(), c.NeverStarted(), IsManaged(c.ControlPlane):
		return c.Version()
	case len(running) > 0:
		return running[len(running)-1]
	}
	return asked
}

// AsksAhead reports whether some workers are to have a later version than the cluster, and none of their nodes has it.
func (c *Cluster) AsksAhead(workers *manifest.Object) bool {
	isAhead := func(version string) bool {
		return release(version) != nil && release(c.Version()) != nil && isBelow(c.Version(), version)
	}
	return isAhead(workers.Text(WorkersVersionPath...)) && !slices.ContainsFunc(c.runningIn(workers), isAhead)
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
		versions = append(versions, c.runningIn(group)...)
	}
	return sorted(append(versions, nodeVersions(c.Machines)...))
}

// runningIn returns the versions of a group's nodes. Its status also counts machines that never booted, so that is
// only for a group without any.
func (c *Cluster) runningIn(group *manifest.Object) []string {
	if machines := c.MachinesOf(group); len(machines) > 0 {
		return nodeVersions(machines)
	}
	return reported(group)
}

func nodeVersions(machines []*manifest.Object) (versions []string) {
	for _, machine := range machines {
		if NodeOf(machine) != "" {
			versions = append(versions, KubeletVersion(machine))
		}
	}
	return versions
}

// KubeletVersion returns the version of a machine's node, or else the one that it is to have.
func KubeletVersion(machine *manifest.Object) string {
	return cmp.Or(machine.Text("status", "nodeInfo", "kubeletVersion"), machine.Text("spec", "version"))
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
	version, err := semver.NewVersion(withoutSuffix(text))
	if err != nil {
		return nil
	}
	return version
}

// withoutSuffix cuts before parsing, since a suffix need not follow the rules of semantic versions.
func withoutSuffix(version string) string {
	if i := strings.IndexAny(version, "-+"); i >= 0 {
		return version[:i]
	}
	return version
}

// minorOf returns the first release of a valid version's minor version.
func minorOf(version string) *semver.Version {
	return semver.New(release(version).Major(), release(version).Minor(), 0, "", "")
}

// isBelow compares two valid versions. One without a patch, such as v1.33, stands for any patch.
func isBelow(version, other string) bool {
	if strings.Count(withoutSuffix(version), ".") < 2 {
		return release(version).LessThan(minorOf(other))
	}
	return release(version).LessThan(release(other))
}

// IsKubernetes reports whether a version is one of Kubernetes. A control plane may have that of its distribution, such as 4.19.
func IsKubernetes(version string) bool {
	return release(version) != nil && release(version).Major() == 1
}

// reaches reports whether a group that runs a version has the one that it is meant to have. A later patch counts.
// A service picks the patch of a managed pool itself, and may report none for its control plane.
func (c *Cluster) reaches(running string, group *manifest.Object) bool {
	wanted := c.versionFor(group)
	if release(wanted) == nil || release(running) == nil {
		return release(wanted) == nil
	}
	if group.GroupKind() == kinds.MachinePool && (IsManaged(c.ControlPlane) || ReferenceFor(group, BootstrapRole).Key.Name == "") {
		return !release(running).LessThan(minorOf(wanted))
	}
	return !isBelow(running, wanted)
}

func (c *Cluster) versionFor(group *manifest.Object) string {
	if group == c.ControlPlane {
		return c.Version()
	}
	return group.Text(WorkersVersionPath...)
}

// AddVersion gives a version to a managed control plane that has none, also not in a field of its own.
func AddVersion(objects []*manifest.Object, version string) {
	holder, path := VersionHolder(objects)
	if holder == nil || holder.Text(path...) != "" {
		return
	}
	hasVersion := false
	manifest.Walk(holder.Object["spec"], func(_ manifest.Path, content any) {
		text, _ := content.(string)
		hasVersion = hasVersion || strings.TrimPrefix(text, "v") == strings.TrimPrefix(version, "v")
	})
	if !hasVersion {
		holder.Put(version, path...)
	}
}

// ReplaceVersion gives a version to a manifest's control plane, which must have one, and to the workers that had the same.
func ReplaceVersion(objects []*manifest.Object, version string) {
	holder, path := VersionHolder(objects)
	planned := holder.Text(path...)
	holder.Put(version, path...)
	for _, object := range objects {
		if IsWorkers(object.GroupKind()) && object.Text(WorkersVersionPath...) == planned {
			object.Put(version, WorkersVersionPath...)
		}
	}
}
