package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	lcmversion "github.com/capi-lcm/lcm/pkg/internal/version"
)

// A Requirement is a bundle's need of another provider. Present is "" for one that is absent.
type Requirement struct {
	Name, Wanted, Present string
}

func (r Requirement) String() string {
	if r.Present == "" {
		return fmt.Sprintf("requires %s %s, which is absent", r.Name, r.Wanted)
	}
	return fmt.Sprintf("requires %s %s, not %s", r.Name, r.Wanted, r.Present)
}

// Unmet returns the bundle's requirements that fail. versionOf returns "" for a provider that is absent.
func (b *Bundle) Unmet(versionOf func(name string) string) []Requirement {
	var unmet []Requirement
	for _, name := range slices.Sorted(maps.Keys(b.Spec.Requires)) {
		// Reading provider.yaml has judged that one.
		if strings.EqualFold(name, lcmversion.Name) {
			continue
		}
		wanted, version := b.Spec.Requires[name], versionOf(name)
		constraint, _ := semver.NewConstraint(wanted) // provider.yaml was checked when it was read
		constraint.IncludePrerelease = true
		if parsed, err := label.ParseVersion(version); err != nil || !constraint.Check(parsed) {
			unmet = append(unmet, Requirement{Name: name, Wanted: wanted, Present: version})
		}
	}
	return unmet
}

// VersionOf returns the version of a provider, or "".
func (b *BOM) VersionOf(name string) string {
	if provider := b.Get(name); provider != nil {
		return provider.Version
	}
	return ""
}
