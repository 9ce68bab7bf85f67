package boot

import (
	"fmt"
	"net"
	"strconv"

	netutils "k8s.io/utils/net"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
)

// kubeadm's limits on ranges, in bits.
const (
	leastHostBits   = 4
	mostServiceBits = 20
	mostNodeBits    = 16
)

// A Network is a Cluster's clusterNetwork.
type Network struct {
	Pods, Services []string
	Domain         string
}

// CheckNetwork returns what kubeadm would refuse in a cluster's network, given the config of its control plane.
func CheckNetwork(network Network, config *bootstrapv1.KubeadmConfigSpec) []Problem {
	c := &checker{Node: Node{Config: config}}
	c.value(format{"a DNS name", "use letters in lower case, digits, dashes and dots, with no final dot", isDNSName},
		"serviceDomain", network.Domain)
	c.ranges("services.cidrBlocks", network.Services, func(field string, subnet *net.IPNet) {
		if ones, bits := subnet.Mask.Size(); bits-ones > mostServiceBits {
			c.report(Certain, field, fmt.Sprintf("kubeadm would stop, since the service range %s is too large", subnet),
				fmt.Sprintf("use a /%d or a smaller range", bits-mostServiceBits))
		}
	})
	c.ranges("pods.cidrBlocks", network.Pods, c.nodeMask)
	c.doubtIfEdited()
	return c.problems
}

func (c *checker) ranges(field string, blocks []string, more func(field string, subnet *net.IPNet)) {
	subnets, err := netutils.ParseCIDRs(blocks)
	if err != nil {
		return // core's webhook refuses it
	}
	if len(subnets) > 2 || len(subnets) == 2 && netutils.IsIPv6CIDR(subnets[0]) == netutils.IsIPv6CIDR(subnets[1]) {
		c.report(Certain, field, "kubeadm would stop, since it takes only one range of each IP family",
			"keep one range, or one of IPv4 and one of IPv6")
	}
	for i, subnet := range subnets {
		at := fmt.Sprintf("%s[%d]", field, i)
		if ones, bits := subnet.Mask.Size(); bits-ones < leastHostBits {
			c.report(Certain, at, fmt.Sprintf("kubeadm would stop, since the range %s is too small", subnet), "use a larger range")
			continue
		}
		more(at, subnet)
	}
}

// nodeMask checks that the controller manager can cut a range for each node out of the pods' range.
func (c *checker) nodeMask(field string, subnet *net.IPNet) {
	args := c.Config.ClusterConfiguration.ControllerManager.ExtraArgs
	flag, mask := "node-cidr-mask-size-ipv4", 24
	if netutils.IsIPv6CIDR(subnet) {
		flag, mask = "node-cidr-mask-size-ipv6", 64
	}
	var err error
	if given := lastValue(args, flag); given != "" {
		mask, err = strconv.Atoi(given)
	}
	fix := fmt.Sprintf("use a range from /%d to /%d, or set the controller manager's %s", max(mask-mostNodeBits, 0), mask, flag)
	if lastValue(args, "node-cidr-mask-size") != "" {
		fix += ", since kubeadm does not read node-cidr-mask-size"
	}
	switch ones, _ := subnet.Mask.Size(); {
	case err != nil, lastValue(args, "allocate-node-cidrs") == "false":
	case ones > mask:
		problem := fmt.Sprintf("kubeadm would stop, since the pod range %s is smaller than one node's /%d", subnet, mask)
		c.report(Certain, field, problem, fix)
	case mask-ones > mostNodeBits:
		c.report(Certain, field, fmt.Sprintf("kubeadm would stop, since the pod range %s holds too many nodes' /%d", subnet, mask), fix)
	}
}
