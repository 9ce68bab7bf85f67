package tkg

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// derivedSource is the source of a value that lcm worked out as the Tanzu CLI did.
var derivedSource = values.Place("derived")

func (c *Cluster) text(key string) string { return c.values[key].Text }

// derive gives a key a value, unless it has one.
func (c *Cluster) derive(key, value string) {
	if c.text(key) == "" && value != "" {
		c.force(key, value)
	}
}

func (c *Cluster) force(key, value string) {
	if c.text(key) != value {
		c.values[key] = values.Value{Key: key, Text: value, Source: derivedSource}
	}
}

// refusef notes that the value of key is bad. The message names the key.
func (c *Cluster) refusef(key, format string, args ...any) {
	c.problems = append(c.problems, &values.BadError{Variable: key, Err: fmt.Errorf(format, args...)})
}

func (c *Cluster) deriveAll(tkr *bom) {
	for key, value := range rules().Fixed {
		c.derive(key, value)
	}
	for key, choices := range rules().Choices {
		c.force(key, strings.ToLower(c.text(key)))
		if !slices.Contains(choices, c.text(key)) {
			c.refusef(key, "%s must be one of %s", key, message.List(choices))
		}
	}
	c.derive("TKG_DEFAULT_BOM", c.info.BOM)
	c.derive("TKG_VERSION", c.bom.Release.Version)
	c.derive("PROVIDER_TYPE", c.provider)
	c.force(values.Infrastructure, c.provider)
	c.force(values.Plan, c.name)
	for _, key := range []string{values.Namespace, values.Plan, values.Infrastructure} {
		if kept := c.info.Values[key]; kept != "" && !strings.EqualFold(kept, c.text(key)) {
			c.notify.Warnf("%s is %s: its value in the TKG folder's %s counts only if you pass that file with -f",
				key, c.text(key), configFile)
		}
	}
	c.force(values.KubernetesRelease, strings.Replace(tkr.Release.Version, "+", "---", 1))
	version := tkr.component("kubernetes").Version
	c.derive(values.KubernetesVersion, version)
	if c.text(values.KubernetesVersion) != version {
		c.notify.Warnf("Kubernetes is %s, but the machine images are those of TKr %s; choose the version with --tkr",
			c.text(values.KubernetesVersion), tkr.Release.Version)
	}
	classVersion := strings.ToUpper(c.provider) + "_CLUSTER_CLASS_VERSION"
	givenClass, defaultClass := c.text(classVersion), c.defaultOf(classVersion)
	c.derive("CLUSTER_CLASS", "tkg-"+c.provider+"-default-"+cmp.Or(givenClass, defaultClass, "v1.0.0"))
	for key, named := range c.cloud.ContainerImages {
		if found := tkr.component(named.Component).Images[named.Image]; found.Path != "" {
			c.derive(key, tkr.reference(found, c.text(customRepository)))
		}
	}
	c.deriveNetworks()
	c.deriveCounts()
	c.deriveSize("CONTROLPLANE_SIZE", c.cloud.ControlPlane)
	c.deriveSize("WORKER_SIZE", c.cloud.Workers)
	c.deriveMachineImage(tkr)
}

func (c *Cluster) deriveNetworks() {
	networks, known := rules().Networks[normalizeFamilies(cmp.Or(c.text("TKG_IP_FAMILY"), "ipv4"))]
	if !known {
		families := strings.Join(slices.Sorted(maps.Keys(rules().Networks)), " or ")
		c.refusef("TKG_IP_FAMILY", "TKG_IP_FAMILY must be one of %s", families)
		return
	}
	for key, value := range networks {
		c.derive(key, value)
	}
	first, _, _ := strings.Cut(c.text("SERVICE_CIDR"), ",")
	services, err := netip.ParsePrefix(strings.TrimSpace(first))
	// As with kubeadm, the DNS service has the range's tenth address after its start.
	address := services.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	if err != nil || !services.Contains(address) {
		c.refusef("SERVICE_CIDR", "SERVICE_CIDR must be a range such as 100.64.0.0/13, with at least 11 addresses")
		return
	}
	c.derive("CORE_DNS_IP", address.String())
}

// count returns a key's number, and notes a problem if it is none.
func (c *Cluster) count(key string) int {
	count, err := strconv.ParseUint(c.text(key), 10, 31)
	if err != nil {
		c.problems = append(c.problems, values.Bad(key, c.values[key].Source, fmt.Errorf("%s must be a whole number, 0 or more", key)))
	}
	return int(count)
}

func (c *Cluster) deriveCounts() {
	machines, pools := "1", 1
	if c.name == "prod" || c.name == "prodcc" {
		machines, pools = "3", 3
	}
	c.derive(values.ControlPlaneCount, machines)
	c.derive(values.WorkerCount, machines)
	c.count(values.ControlPlaneCount) // only to check it
	left, usedPools := c.count(values.WorkerCount), pools
	if c.cloud.OnePool {
		usedPools = 1
	}
	for pool := range pools {
		share := 0
		if poolsLeft := usedPools - pool; poolsLeft > 0 {
			// Rounded up, so that the earlier pools get the remainder.
			share = (left + poolsLeft - 1) / poolsLeft
		}
		left -= share
		key := fmt.Sprintf("%s_%d", values.WorkerCount, pool)
		c.derive(key, strconv.Itoa(share))
		count := c.count(key)
		if count != share && c.values[values.WorkerCount].Source != derivedSource {
			c.notify.Warnf("%s is set, so %s does not apply to that pool", key, values.WorkerCount)
		}
	}
	// The templates read the first pool's size from here.
	c.force(values.WorkerCount, c.text(values.WorkerCount+"_0"))
}

func (c *Cluster) deriveSize(sizeKey string, keys []string) {
	size := c.values[sizeKey]
	if size.Text == "" {
		size = c.values["SIZE"]
	}
	parts := []string{size.Text}
	if c.cloud.Sizes != nil {
		parts = c.cloud.Sizes[strings.ToLower(size.Text)]
	}
	if size.Text != "" && parts == nil {
		sizes := message.List(slices.Sorted(maps.Keys(c.cloud.Sizes)))
		c.refusef(size.Key, "%s: unknown size %q; the sizes are %s", size.Key, size.Text, sizes)
		return
	}
	for i, key := range keys {
		if size.Text != "" {
			c.derive(key, parts[i])
			if c.text(key) != parts[i] {
				c.notify.Warnf("%s is set, so %s does not apply to it", key, size.Key)
			}
		} else if c.cloud.AllMachines != nil {
			c.derive(key, c.text(c.cloud.AllMachines[i]))
		}
	}
}
