package contract

import (
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// RestartPaths are where a group takes the time before which a machine is outdated, from the latest API version on.
var RestartPaths = []string{"spec.rollout.after", "spec.rolloutAfter"}

// restartTime returns that time, or the zero one.
func restartTime(group *manifest.Object) time.Time {
	for _, path := range RestartPaths {
		if after, err := time.Parse(time.RFC3339, group.Text(strings.Split(path, ".")...)); err == nil {
			return after
		}
	}
	return time.Time{}
}

// clockSkew is how far a server's clock may be ahead. A later time is that of a restart that someone has scheduled.
const clockSkew = 5 * time.Minute

// awaitsRestart reports whether a machine, or a MachineSet, is from before its group's restart.
func awaitsRestart(made, group *manifest.Object) bool {
	after := restartTime(group)
	return made.GetCreationTimestamp().Time.Before(after) && after.Before(time.Now().Add(clockSkew))
}

// IsRestarting reports whether a group has yet to replace a machine for a restart.
func (c *Cluster) IsRestarting(group *manifest.Object) bool {
	return slices.ContainsFunc(c.MachinesOf(group), func(machine *manifest.Object) bool {
		return awaitsRestart(machine, group) && !machine.IsDeleting()
	})
}

// CertificatesExpire returns when those of a machine do. It is zero where its control plane does not say.
func CertificatesExpire(machine *manifest.Object) time.Time {
	for _, text := range []string{
		machine.Text("status", "certificatesExpiryDate"), machine.GetAnnotations()["machine."+kinds.CoreGroup+"/certificates-expiry"],
	} {
		if expiry, err := time.Parse(time.RFC3339, text); err == nil {
			return expiry.UTC()
		}
	}
	return time.Time{}
}

// FirstExpiry returns when the first certificates of the cluster's machines expire, or the zero time.
func (c *Cluster) FirstExpiry() (first time.Time) {
	for _, machine := range c.Machines {
		expiry := CertificatesExpire(machine)
		if !expiry.IsZero() && !machine.IsDeleting() && (first.IsZero() || expiry.Before(first)) {
			first = expiry
		}
	}
	return first
}
