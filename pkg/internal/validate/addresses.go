package validate

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

const ipamGroup = "ipam." + kinds.CoreGroup

// Addresses are what some clusters take of the network, and so may compete for.
type Addresses struct {
	endpoints []endpoint
	pools     []poolUse
}

// Add adds those of more clusters. A cluster that comes twice counts once.
func (a *Addresses) Add(more Addresses) {
	a.endpoints, a.pools = append(a.endpoints, more.endpoints...), append(a.pools, more.pools...)
}

// Findings returns the endpoints that collide, and the pools that run out.
func (a *Addresses) Findings() []Finding {
	return slices.Concat(slices.Compact(collisions(a.endpoints)), shortages(a.pools))
}

// A claim counts the addresses that a group's machines take from a pool, and how many more a step of its rollout takes.
type claim struct{ steady, surge int }

// A poolUse is a pool that lists its addresses, with the claims on it.
type poolUse struct {
	key              manifest.Key
	listed, excluded []span
	claims           map[manifest.Key]claim
	// finding has the place of the addresses.
	finding Finding
}

// poolUses follows a group of machines to the pools that its template names by the IPAM contract.
func (c *check) poolUses(x *index) (uses []poolUse) {
	path := c.controlPlaneMachineRef()
	if spec := c.machineSpec(); spec != nil {
		path = spec.With("infrastructureRef")
	} else if c.object.GroupKind().Group != kinds.ControlPlaneGroup {
		return nil
	}
	replicas, _ := c.object.Number("spec.replicas")
	template := x.target(c, path...)
	if template == nil || replicas == 0 {
		return nil
	}
	var pools []*check
	perMachine := map[*check]int{}
	manifest.Walk(template.object.Object["spec"], func(at manifest.Path, value any) {
		if fields, _ := value.(map[string]any); fields["apiGroup"] == ipamGroup {
			pool := x.target(template, slices.Concat(manifest.Path{"spec"}, at)...)
			if pool != nil && perMachine[pool] == 0 {
				pools = append(pools, pool)
			}
			perMachine[pool]++
		}
	})
	for _, pool := range pools {
		use := poolUse{key: pool.object.Key(), finding: pool.finding(Error, RuleNetwork, "spec.addresses", "")}
		use.claims = map[manifest.Key]claim{
			c.object.Key(): {steady: perMachine[pool] * int(replicas), surge: perMachine[pool] * c.surge(int(replicas))},
		}
		use.excluded, _ = parseSpans(append(pool.texts("spec", "excludedAddresses"), pool.object.Text("spec", "gateway")))
		if listed, allRead := parseSpans(pool.texts("spec", "addresses")); allRead && len(listed) > 0 {
			use.listed = listed
			uses = append(uses, use)
		}
	}
	return uses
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

// shortages returns a finding for each pool that has too few addresses.
func shortages(uses []poolUse) (findings []Finding) {
	claims := map[manifest.Key]map[manifest.Key]claim{}
	var pools []poolUse
	for _, use := range uses {
		if claims[use.key] == nil {
			claims[use.key], pools = map[manifest.Key]claim{}, append(pools, use)
		}
		maps.Copy(claims[use.key], use.claims)
	}
	for _, pool := range pools {
		var wanted claim
		for _, one := range claims[pool.key] {
			wanted = claim{steady: wanted.steady + one.steady, surge: max(wanted.surge, one.surge)}
		}
		finding, most := pool.finding, wanted.steady+wanted.surge
		switch free := pool.free(most); {
		case free < wanted.steady:
			finding.Message = fmt.Sprintf("some machines would never start, since they need %d addresses and the pool has %d",
				wanted.steady, free)
			finding.Fix = "add addresses"
		case free < most:
			finding.Message = fmt.Sprintf("a rollout would hang, since it needs %d addresses and the pool has %d", most, free)
			finding.Level, finding.Fix = Warning, "add addresses, or set maxSurge to 0"
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}

// free counts up to enough of a pool's addresses.
func (p poolUse) free(enough int) int {
	seen := map[netip.Addr]bool{}
	for _, s := range p.listed {
		for address := s.from; address.IsValid() && address.Compare(s.to) <= 0 && len(seen) < enough; address = address.Next() {
			if at := slices.IndexFunc(p.excluded, func(other span) bool { return other.holds(address) }); at >= 0 {
				address = p.excluded[at].to
			} else {
				seen[address] = true
			}
		}
	}
	return len(seen)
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
