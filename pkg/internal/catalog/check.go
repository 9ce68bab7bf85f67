package catalog

import (
	"fmt"
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/label"
)

// Unmet says which of the bundle's requirements fail. versionOf returns "" for a provider that is absent.
func (b *Bundle) Unmet(versionOf func(name string) string, allowAbsent bool) []string {
	var unmet []string
	for _, name := range slices.Sorted(maps.Keys(b.Spec.Requires)) {
		wanted, version := b.Spec.Requires[name], versionOf(name)
		constraint, _ := semver.NewConstraint(wanted) // provider.yaml was checked when it was read
		constraint.IncludePrerelease = true
		if parsed, err := label.ParseVersion(version); err != nil && !allowAbsent {
			unmet = append(unmet, fmt.Sprintf("requires %s %s, which is absent", name, wanted))
		} else if err == nil && !constraint.Check(parsed) {
			unmet = append(unmet, fmt.Sprintf("requires %s %s, not %s", name, wanted, version))
		}
	}
	return unmet
}

// VersionOf returns the version of a provider, or "".
func (c *Catalog) VersionOf(name string) string {
	if provider := c.Get(name); provider != nil {
		return provider.Version
	}
	return ""
}
