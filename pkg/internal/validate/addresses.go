package validate

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

const ipamGroup = "ipam." + kinds.CoreGroup

// A claim counts the addresses that machines take from a pool, and how many more the largest step of a rollout takes.
type claim struct{ steady, surge int }

// addressClaims follows each group of machines to the pools that its template names by the IPAM contract.
func (x *index) addressClaims() map[*check]claim {
	claims := map[*check]claim{}
	for _, group := range x.checks {
		path := group.controlPlaneMachineRef()
		if spec := group.machineSpec(); spec != nil {
			path = spec.With("infrastructureRef")
		} else if group.object.GroupKind().Group != kinds.ControlPlaneGroup {
			continue
		}
		replicas, _ := group.object.Number("spec.replicas")
		template := x.target(group, path...)
		if template == nil || replicas == 0 {
			continue
		}
		perMachine := map[*check]int{}
		manifest.Walk(template.object.Object["spec"], func(at manifest.Path, value any) {
			if fields, _ := value.(map[string]any); fields["apiGroup"] == ipamGroup {
				perMachine[x.target(template, slices.Concat(manifest.Path{"spec"}, at)...)]++
			}
		})
		for pool, count := range perMachine {
			claims[pool] = claim{
				steady: claims[pool].steady + count*int(replicas), surge: max(claims[pool].surge, count*group.surge(int(replicas))),
			}
		}
	}
	return claims
}

// surge returns the number of machines that a rollout adds before it deletes one.
func (c *check) surge(replicas int) int {
	path := c.at(manifest.Path{"spec", "rollout", "strategy", "rollingUpdate", "maxSurge"},
		manifest.Path{"spec", "strategy", "rollingUpdate", "maxSurge"},
		manifest.Path{"spec", "rolloutStrategy", "rollingUpdate", "maxSurge"})
	if path == nil {
		return 1
	}
	surge, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(fmt.Sprint(path.In(c.object.Object)))), replicas, true)
	return surge
}

// addressPool checks that a pool which lists its addresses has enough.
func (c *check) addressPool(x *index) {
	if c.object.GroupKind().Group != ipamGroup {
		return
	}
	wanted := x.claims()[c]
	switch free, isKnown := c.freeAddresses(wanted.steady + wanted.surge); {
	case !isKnown:
	case free < wanted.steady:
		c.report(Error, RuleNetwork, "spec.addresses", fmt.Sprintf("some machines would never start, since they need %d addresses and "+
			"the pool has %d", wanted.steady, free)).Fix = "add addresses"
	case free < wanted.steady+wanted.surge:
		c.report(Warning, RuleNetwork, "spec.addresses",
			fmt.Sprintf("a rollout would hang, since it needs %d addresses and the pool has %d",
				wanted.steady+wanted.surge, free)).Fix = "add addresses, or set maxSurge to 0"
	}
}

// freeAddresses counts up to enough of a pool's addresses.
func (c *check) freeAddresses(enough int) (count int, isKnown bool) {
	listed, allRead := parseSpans(c.texts("spec", "addresses"))
	excluded, _ := parseSpans(append(c.texts("spec", "excludedAddresses"), c.object.Text("spec", "gateway")))
	seen := map[netip.Addr]bool{}
	for _, s := range listed {
		for address := s.from; address.IsValid() && address.Compare(s.to) <= 0 && len(seen) < enough; address = address.Next() {
			if at := slices.IndexFunc(excluded, func(other span) bool { return other.holds(address) }); at >= 0 {
				address = excluded[at].to
			} else {
				seen[address] = true
			}
		}
	}
	return len(seen), allRead && len(listed) > 0
}

type span struct{ from, to netip.Addr }

func (s span) holds(address netip.Addr) bool {
	return s.from.Compare(address) <= 0 && address.Compare(s.to) <= 0
}

// parseSpans reads addresses, FROM-TO and prefixes, and leaves out what is none of them.
func parseSpans(texts []string) (spans []span, allRead bool) {
	for _, text := range texts {
		first, last, isRange := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
		from, _ := netip.ParseAddr(first)
		to := from
		if prefix, err := netip.ParsePrefix(first); err == nil {
			from = prefix.Masked().Addr()
			bytes := from.AsSlice()
			for bit := prefix.Bits(); bit < from.BitLen(); bit++ {
				bytes[bit/8] |= 0x80 >> (bit % 8)
			}
			to, _ = netip.AddrFromSlice(bytes)
		} else if isRange {
			to, _ = netip.ParseAddr(last)
		}
		if from.IsValid() && to.IsValid() {
			spans = append(spans, span{from, to})
		}
	}
	return spans, len(spans) == len(texts)
}
