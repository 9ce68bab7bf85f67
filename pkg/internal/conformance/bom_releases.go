package conformance

import (
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
	"github.com/capi-lcm/lcm/pkg/internal/resolve"
	"github.com/capi-lcm/lcm/pkg/internal/validate"
)

// checkReleases finds the releases that core does not support, and those for a provider that is not there.
func checkReleases(b *resolve.BOM) (findings []validate.Finding) {
	for _, release := range b.Releases {
		for _, name := range release.ControlPlanes() {
			if len(release.AppliesTo) > 0 && b.Get(name) == nil {
				findings = append(findings, validate.Finding{
					Level: validate.Warning, Rule: "kubernetes-release", Object: release.Version, Field: "appliesTo", Place: b.Source,
					Message: "the BOM has no " + name, Nearest: message.Nearest(name, resolve.Names(b.Providers)), Fix: "correct the name",
				})
			}
		}
		if problem := contract.Unsupported(b.VersionOf(label.CoreName), release.Version); problem != "" {
			findings = append(findings, validate.Finding{
				Level: validate.Error, Rule: "kubernetes-release", Object: release.Version, Place: b.Source,
				Message: problem, Fix: "drop the release, or choose another version of core",
			})
		}
	}
	return findings
}
