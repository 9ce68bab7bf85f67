package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/bom"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// Releases are releases of Kubernetes in the order of their versions, each with a leading v.
type Releases []bom.KubernetesRelease

// addRelease puts a release on top, once the BOM has its providers. One of the same version and for the same providers keeps the
// values that the later one lacks.
func (b *BOM) addRelease(release bom.KubernetesRelease) {
	version, r := label.WithV(release.Version), &b.Releases
	index := slices.IndexFunc(*r, func(other bom.KubernetesRelease) bool {
		// A suffix tells a stack's release from the others by itself.
		goesBySuffix := release.AppliesTo == nil && strings.Contains(version, "+")
		return other.Version == version && (goesBySuffix || slices.Equal(b.ControlPlanesOf(other), b.ControlPlanesOf(release)))
	})
	if index < 0 {
		index = len(*r)
		*r = append(*r, bom.KubernetesRelease{Version: version, AppliesTo: release.AppliesTo, Values: map[string]bom.Values{}})
	}
	all := *r
	for name := range release.Values {
		all[index].Values[name] = over(release.Values[name], all[index].Values[name])
	}
	isShared := func(name string) bool { return slices.Contains(b.ControlPlanesOf(all[index]), name) }
	for i := range all {
		if release.Default && slices.ContainsFunc(b.ControlPlanesOf(all[i]), isShared) {
			all[i].Default = i == index
		}
	}
	slices.SortStableFunc(all, func(a, b bom.KubernetesRelease) int {
		first, _ := label.ParseVersion(a.Version) // they were checked when the BOM was read
		second, _ := label.ParseVersion(b.Version)
		return first.Compare(second)
	})
}

// Find returns the release that a version means: that one, the newest of a minor such as v1.34, or for "" the default.
// It is nil if there are no releases, or no default.
func (r Releases) Find(version string) (*bom.KubernetesRelease, error) {
	wanted := label.WithV(strings.ToLower(strings.TrimSpace(version)))
	var names []string
	for i, release := range slices.Backward(r) {
		known := strings.ToLower(release.Version)
		core, _, _ := strings.Cut(known, "+")
		ofMinor := strings.Count(wanted, ".") == 1 && strings.HasPrefix(core, wanted+".") && !strings.Contains(core, "-")
		if version == "" && release.Default || known == wanted || core == wanted || ofMinor {
			return &r[i], nil
		}
		names = append(names, release.Version)
	}
	if version == "" || len(names) == 0 {
		return nil, nil
	}
	return nil, message.NotFound(fmt.Errorf("the BOM has no Kubernetes release %s; it has %s", version, message.List(names)))
}

// ControlPlanesOf returns the providers that a release is for. Without appliesTo, a suffix that starts with the name of one of
// the BOM's control plane providers, as +acme1 does for control-plane-acme, makes it that provider's.
func (b *BOM) ControlPlanesOf(release bom.KubernetesRelease) []string {
	_, suffix, _ := strings.Cut(strings.ToLower(release.Version), "+")
	for _, provider := range b.OfType(label.ControlPlane) {
		if len(release.AppliesTo) == 0 && strings.HasPrefix(suffix, label.Short(provider.Name)) {
			return []string{provider.Name}
		}
	}
	return release.ControlPlanes()
}

// ReleasesFor returns the releases for a control plane provider.
func (b *BOM) ReleasesFor(provider string) Releases {
	return slices.DeleteFunc(slices.Clone(b.Releases), func(release bom.KubernetesRelease) bool {
		return !slices.Contains(b.ControlPlanesOf(release), provider)
	})
}
