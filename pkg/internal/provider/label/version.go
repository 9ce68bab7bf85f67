package label

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// ParseVersion reads a full semantic version, with or without its v.
func ParseVersion(version string) (*semver.Version, error) {
	parsed, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	if err != nil {
		return nil, fmt.Errorf("version %q is not a semantic version such as v1.2.3", version)
	}
	return parsed, nil
}

// WithV returns a version with a leading v.
func WithV(version string) string { return "v" + strings.TrimPrefix(version, "v") }

// SameVersion reports whether two versions differ at most in their v.
func SameVersion(a, b string) bool {
	return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v")
}

// CompareVersions orders versions as semver does, and then by what follows their plus, as in v1.2.3+acme.2.
func CompareVersions(a, b *semver.Version) int {
	if order := a.Compare(b); order != 0 {
		return order
	}
	// The rules for prereleases order numbers by their value.
	return semver.New(0, 0, 0, strings.TrimSuffix("0."+a.Metadata(), "."), "").Compare(
		semver.New(0, 0, 0, strings.TrimSuffix("0."+b.Metadata(), "."), ""))
}

// IsOlder reports whether one version is lower than another. Text that is no version is neither lower nor higher.
func IsOlder(version, other string) bool {
	first, firstErr := ParseVersion(version)
	second, secondErr := ParseVersion(other)
	return firstErr == nil && secondErr == nil && first.LessThan(second)
}

// Releases returns the tags that are full versions and no prereleases, from the lowest. Original gives each as it was.
func Releases(tags []string) (versions []*semver.Version) {
	for _, tag := range tags {
		if version, err := ParseVersion(tag); err == nil && version.Prerelease() == "" {
			version, _ = semver.NewVersion(tag) // this parser takes more, and keeps a leading v
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, CompareVersions)
	return versions
}
