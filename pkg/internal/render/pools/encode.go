package pools

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// Encode writes pools as Parse reads them.
func Encode(list []Pool) string {
	items := make([]string, len(list))
	for i, pool := range list {
		items[i] = pool.encode()
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func (p Pool) encode() string {
	var parts []string
	add := func(name, text string, has bool) {
		if has {
			parts = append(parts, yamldoc.Quote(name)+": "+text)
		}
	}
	addCount := func(name string, count *int) {
		if count != nil {
			add(name, strconv.Itoa(*count), true)
		}
	}
	add("name", yamldoc.Quote(p.Name), true)
	addCount("replicas", p.Replicas)
	addCount("min", p.Min)
	addCount("max", p.Max)
	add("zone", yamldoc.Quote(p.Zone), p.Zone != "")
	add("from", yamldoc.Quote(p.From), p.From != "")
	var labels, taints, given []string
	for _, key := range slices.Sorted(maps.Keys(p.Labels)) {
		labels = append(labels, yamldoc.Quote(key)+": "+yamldoc.Quote(p.Labels[key]))
	}
	for _, taint := range p.Taints {
		taints = append(taints, yamldoc.Quote(taint))
	}
	for _, key := range slices.Sorted(maps.Keys(p.Values)) {
		switch value := p.Values[key]; {
		case value == nil:
			given = append(given, yamldoc.Quote(key)+": null")
		case value.Structured:
			given = append(given, yamldoc.Quote(value.Key)+": "+value.Text)
		default:
			given = append(given, yamldoc.Quote(value.Key)+": "+yamldoc.Quote(value.Text))
		}
	}
	add("labels", "{"+strings.Join(labels, ", ")+"}", labels != nil)
	add("taints", "["+strings.Join(taints, ", ")+"]", taints != nil)
	add("values", "{"+strings.Join(given, ", ")+"}", given != nil)
	return "{" + strings.Join(parts, ", ") + "}"
}
