package validate

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

var (
	podRanges     = manifest.Path{"spec", "clusterNetwork", "pods", "cidrBlocks"}
	serviceRanges = manifest.Path{"spec", "clusterNetwork", "services", "cidrBlocks"}
	endpointHost  = manifest.Path{"spec", "controlPlaneEndpoint", "host"}
)

// endpointHolder returns the object that states a cluster's endpoint, or nil if its provider is to choose one.
func (x *index) endpointHolder(cluster *check) *check {
	for _, c := range []*check{cluster, x.target(cluster, "spec", "infrastructureRef"), x.target(cluster, "spec", "controlPlaneRef")} {
		if c != nil && c.object.Text(endpointHost...) != "" {
			return c
		}
	}
	return nil
}

func (c *check) ranges(path manifest.Path) (ranges []netip.Prefix) {
	for _, text := range c.texts(path...) {
		prefix, _ := netip.ParsePrefix(text) // an invalid one overlaps nothing, and core's webhook refuses it
		ranges = append(ranges, prefix)
	}
	return ranges
}

// network warns of a Cluster's ranges and addresses that collide.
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
	holder := x.endpointHolder(c)
	if holder == nil {
		return
	}
	address, _ := netip.ParseAddr(holder.object.Text(endpointHost...)) // a name is in no range
	for i, ranges := range [][]netip.Prefix{pods, services} {
		if k := slices.IndexFunc(ranges, func(prefix netip.Prefix) bool { return prefix.Contains(address) }); k >= 0 {
			name, path := []string{"pod", "service"}[i], []manifest.Path{podRanges, serviceRanges}[i]
			holder.report(Warning, RuleNetwork, endpointHost.String(), fmt.Sprintf(
				"the API server could become unreachable, since its address %s is in the %s range %s", address, name, ranges[k])).
				Fix = fmt.Sprintf("give %s a %s that is apart from the nodes' network", c.object, path)
		}
	}
}

// An Endpoint is the address of one cluster's API server.
type Endpoint struct {
	cluster, address string
	// finding has the place and the cause of the address.
	finding Finding
}

// endpoint returns the endpoint that a Cluster is given, unless that is local to a machine.
func (c *check) endpoint(x *index) (endpoints []Endpoint) {
	if c.object.GroupKind() != kinds.Cluster {
		return nil
	}
	holder := x.endpointHolder(c)
	if holder == nil {
		return nil
	}
	host := strings.ToLower(holder.object.Text(endpointHost...))
	if address, _ := netip.ParseAddr(host); address.IsLoopback() || address.IsUnspecified() || host == "localhost" {
		return nil
	}
	port, _ := manifest.Path{"spec", "controlPlaneEndpoint", "port"}.In(holder.stored.Object).(int64)
	return []Endpoint{{
		cluster: strings.TrimPrefix(c.object.GetNamespace()+"/"+c.object.GetName(), "/"), address: net.JoinHostPort(host, fmt.Sprint(port)),
		finding: holder.finding(Warning, RuleNetwork, endpointHost.String(), ""),
	}}
}

// Collisions returns a finding for each cluster that has the endpoint of an earlier one.
func Collisions(endpoints []Endpoint) (findings []Finding) {
	first := map[string]string{}
	for _, endpoint := range endpoints {
		switch earlier := first[endpoint.address]; earlier {
		case "":
			first[endpoint.address] = endpoint.cluster
		case endpoint.cluster:
		default:
			finding := endpoint.finding
			finding.Message = fmt.Sprintf("nodes could join the wrong cluster, since %s and %s both have the endpoint %s",
				earlier, endpoint.cluster, endpoint.address)
			finding.Fix = "give each cluster an address of its own"
			findings = append(findings, finding)
		}
	}
	return findings
}
