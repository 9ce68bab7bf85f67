package validate

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

var (
	podRanges     = manifest.Path{"spec", "clusterNetwork", "pods", "cidrBlocks"}
	serviceRanges = manifest.Path{"spec", "clusterNetwork", "services", "cidrBlocks"}
	endpointHost  = manifest.Path{"spec", "controlPlaneEndpoint", "host"}
)

func (c *check) ranges(path manifest.Path) (ranges []netip.Prefix) {
	for _, text := range c.texts(path...) {
		prefix, _ := netip.ParsePrefix(text) // an invalid one overlaps nothing, and core's webhook refuses it
		ranges = append(ranges, prefix)
	}
	return ranges
}

// network finds a Cluster's ranges and addresses that do not go together.
func (c *check) network(x *index) {
	if c.object.GroupKind() != kinds.Cluster {
		return
	}
	pods, services := c.ranges(podRanges), c.ranges(serviceRanges)
	for i, service := range services {
		if k := slices.IndexFunc(pods, service.Overlaps); k >= 0 {
			c.report(Warning, RuleNetwork, fmt.Sprintf("%s[%d]", serviceRanges, i), fmt.Sprintf(
				"a pod and a service could get one address, since the service range %s overlaps the pod range %s", service, pods[k])).
				Fix = "use ranges that are apart"
		}
	}
	sharesFamily := func(pod netip.Prefix) bool {
		return slices.ContainsFunc(services, func(service netip.Prefix) bool {
			return !service.IsValid() || !pod.IsValid() || service.Addr().Is4() == pod.Addr().Is4()
		})
	}
	if len(pods) > 0 && len(services) > 0 && !slices.ContainsFunc(pods, sharesFamily) {
		c.report(Error, RuleNetwork, serviceRanges.String(),
			"no service could reach a pod, since their ranges are of different IP families").
			Fix = "use one family for both, or both families"
	}
	holder := x.endpointHolder(c)
	if holder == nil {
		return
	}
	address, _ := netip.ParseAddr(holder.object.Text(endpointHost...)) // a name is in no range
	warnIfWithin := func(ranges []netip.Prefix, name string, path manifest.Path) {
		if k := slices.IndexFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) }); k >= 0 {
			holder.report(Warning, RuleNetwork, endpointHost.String(), fmt.Sprintf(
				"the API server could become unreachable, since its address %s is in the %s range %s", address, name, ranges[k])).
				Fix = fmt.Sprintf("give %s a %s that is apart from the nodes' network", c.object, path)
		}
	}
	warnIfWithin(pods, "pod", podRanges)
	warnIfWithin(services, "service", serviceRanges)
}
