package tkg

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

var osFields = []string{"name", "version", "arch"}

func osKey(field string) string { return "OS_" + strings.ToUpper(field) }

// deriveMachineImage picks the TKr's image by region and OS. A user who names any part of an image
// has one of their own.
func (c *Cluster) deriveMachineImage(tkr *bom) {
	lookup := c.cloud.MachineImage
	if lookup.List == "" {
		return
	}
	keys := slices.Sorted(maps.Keys(lookup.Fields))
	needed := len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return c.text(key) != "" })
	list, where := yamldoc.Field(tkr.root, lookup.List), ""
	if lookup.By != "" {
		c.required[lookup.By] = "chooses the machines' image"
		if c.text(lookup.By) == "" {
			return
		}
		list, where = yamldoc.Field(list, c.text(lookup.By)), fmt.Sprintf(" and %s %s", lookup.By, c.text(lookup.By))
	}
	chosen, offered := c.chooseOS(list)
	if chosen == nil {
		if needed {
			err := fmt.Errorf("TKr %s has no machine image for this OS_NAME, OS_VERSION, OS_ARCH%s (it has: %s); choose another, or set %s",
				tkr.Release.Version, where, message.List(offered), keys[0])
			c.problems = append(c.problems, message.NotFound(err))
		}
		return
	}
	for _, field := range osFields {
		c.derive(osKey(field), yamldoc.Text(yamldoc.Field(chosen, "osinfo"), field))
	}
	if needed {
		for _, key := range keys {
			c.derive(key, yamldoc.Text(chosen, lookup.Fields[key]))
		}
	}
}

// chooseOS returns the first entry that fits what the user gave, and prefers the usual OS where they named none.
func (c *Cluster) chooseOS(list *yaml.Node) (chosen *yaml.Node, offered []string) {
	if list == nil {
		return nil, nil
	}
	for _, entry := range list.Content {
		fits, usual := true, c.text(osKey("name")) == ""
		var parts []string
		for _, field := range osFields {
			has, want := yamldoc.Text(yamldoc.Field(entry, "osinfo"), field), c.text(osKey(field))
			fits = fits && (want == "" || strings.EqualFold(want, has))
			usual = usual && has == rules().OS[field]
			parts = append(parts, has)
		}
		offered = append(offered, strings.Join(parts, " "))
		if fits && (chosen == nil || usual) {
			chosen = entry
		}
	}
	return chosen, offered
}
