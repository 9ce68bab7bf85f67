package tkg

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A check is one of the Tanzu CLI's checks of values. It sets only one of Holds, Matches, AtLeast, Required and PrefixKey.
type check struct {
	Keys []string `yaml:"keys"`
	// Cloud and When limit it to one provider, and to clusters whose keys match.
	Cloud string                    `yaml:"cloud"`
	When  map[string]*regexp.Regexp `yaml:"when"`
	// Holds is ranges, addresses or url, whose addresses must be of the cluster's IP families.
	Holds    string         `yaml:"holds"`
	Matches  *regexp.Regexp `yaml:"matches"`
	AtLeast  int            `yaml:"atLeast"`
	Required bool           `yaml:"required"`
	// PrefixKey names the key whose value this one's must start with.
	PrefixKey string `yaml:"prefixKey"`
	// Warning says that a cluster may work all the same.
	Warning bool   `yaml:"warning"`
	Message string `yaml:"message"`
}

// checkValues applies the checks to the keys that the plan has.
func (c *Cluster) checkValues() {
	for _, rule := range rules().Checks {
		if !rule.applies(c.provider, c.text) {
			continue
		}
		for _, key := range rule.Keys {
			switch {
			case !slices.Contains(c.keys, key) || rule.passes(key, c.text):
			case rule.Warning:
				c.notify.Warnf("%s %s", key, rule.Message)
			default:
				c.refusef(key, "%s %s", key, rule.Message)
			}
		}
	}
}

func (r check) applies(cloud string, text func(key string) string) bool {
	for key, pattern := range r.When {
		if !pattern.MatchString(text(key)) {
			return false
		}
	}
	return r.Cloud == "" || r.Cloud == cloud
}

func (r check) passes(key string, text func(key string) string) bool {
	value := text(key)
	switch {
	case value == "":
		return !r.Required
	case r.Matches != nil:
		return r.Matches.MatchString(value)
	case r.AtLeast > 0:
		number, err := strconv.Atoi(value)
		return err == nil && number >= r.AtLeast
	case r.Holds != "":
		return fitsFamilies(r.Holds, value, normalizeFamilies(text("TKG_IP_FAMILY")))
	}
	return strings.HasPrefix(value, text(r.PrefixKey))
}

// normalizeFamilies writes a value of TKG_IP_FAMILY as rules.yaml does, such as ipv4,ipv6.
func normalizeFamilies(text string) string {
	return strings.ToLower(strings.ReplaceAll(text, " ", ""))
}

func familyOf(address netip.Addr) string {
	if address.Is4() {
		return "ipv4"
	}
	return "ipv6"
}

func fitsFamilies(holds, value, families string) bool {
	if families == "" {
		families = "ipv4"
	}
	if holds == "url" {
		parsed, err := url.Parse(value)
		if err != nil {
			return true // the plan says what is wrong with it
		}
		address, err := netip.ParseAddr(parsed.Hostname())
		return err != nil || strings.Contains(families, familyOf(address))
	}
	var found []string
	for item := range strings.SplitSeq(value, ",") {
		address, err := netip.ParseAddr(strings.TrimSpace(item))
		if holds == "ranges" {
			var prefix netip.Prefix
			prefix, err = netip.ParsePrefix(strings.TrimSpace(item))
			address = prefix.Addr()
		}
		if err != nil || !strings.Contains(families, familyOf(address)) {
			return false
		}
		found = append(found, familyOf(address))
	}
	return holds != "ranges" || strings.Join(found, ",") == families
}
