package conformance

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// supportedMinors has the oldest and the newest minor version of Kubernetes that each minor version of core takes in a
// workload cluster, from Cluster API's page on versions.
var supportedMinors = map[uint64][2]uint64{9: {26, 32}, 10: {26, 33}, 11: {28, 34}, 12: {29, 36}, 13: {30, 37}, 14: {31, 37}}

// checkReleases finds the releases that core does not support, and those for a provider that is not there.
func checkReleases(b *resolve.BOM) (findings []validate.Finding) {
	core, err := label.ParseVersion(b.VersionOf(label.CoreName))
	if err != nil {
		return nil
	}
	supported, known := supportedMinors[core.Minor()]
	for _, release := range b.Releases {
		version, _ := label.ParseVersion(release.Version) // it was checked when the BOM was read
		for _, name := range release.ControlPlanes() {
			if len(release.AppliesTo) > 0 && b.Get(name) == nil {
				findings = append(findings, validate.Finding{
					Level: validate.Warning, Rule: "kubernetes-release", Object: release.Version, Field: "appliesTo", Place: b.Source,
					Message: "the BOM has no " + name, Nearest: message.Nearest(name, resolve.Names(b.Providers)), Fix: "correct the name",
				})
			}
		}
		if known && (version.Minor() < supported[0] || version.Minor() > supported[1]) {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: "kubernetes-release", Object: release.Version, Place: b.Source,
				Message: fmt.Sprintf("%s v%s supports Kubernetes 1.%d to 1.%d", label.CoreName, core, supported[0], supported[1]),
				Fix:     "drop the release, or choose another version of core",
			})
		}
	}
	return findings
}
