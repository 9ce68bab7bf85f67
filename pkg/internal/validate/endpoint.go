package validate

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// An endpoint is the address of one cluster's API server.
type endpoint struct {
	cluster, address string
	// finding has the place and the cause of the address.
	finding Finding
}

// endpointHolder returns the object that states a cluster's endpoint, or nil if its provider is to choose one.
func (x *index) endpointHolder(cluster *check) *check {
	for _, c := range []*check{cluster, x.target(cluster, "spec", "infrastructureRef"), x.target(cluster, "spec", "controlPlaneRef")} {
		if c != nil && c.object.Text(endpointHost...) != "" {
			return c
		}
	}
	return nil
}

// endpoint returns the endpoint that a Cluster is given, unless that is local to a machine.
func (c *check) endpoint(x *index) (endpoints []endpoint) {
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
	return []endpoint{{
		cluster: strings.TrimPrefix(c.object.GetNamespace()+"/"+c.object.GetName(), "/"), address: net.JoinHostPort(host, fmt.Sprint(port)),
		finding: holder.finding(Warning, RuleNetwork, endpointHost.String(), ""),
	}}
}

// collisions returns a finding for each cluster that has the endpoint of an earlier one.
func collisions(endpoints []endpoint) (findings []Finding) {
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
