package bom

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// PlanValues are the text of a YAML map from patterns of plans' names, such as eks*, to Values. "" has none.
type PlanValues string

// NewPlanValues returns the text of a map.
func NewPlanValues(byPattern map[string]Values) PlanValues {
	if len(byPattern) == 0 {
		return ""
	}
	var pairs []string
	for _, pattern := range slices.Sorted(maps.Keys(byPattern)) {
		pairs = append(pairs, yamldoc.Quote(pattern)+": "+cmp.Or(string(byPattern[pattern]), "{}"))
	}
	return PlanValues("{" + strings.Join(pairs, ", ") + "}")
}

// ByPattern returns the map.
func (p PlanValues) ByPattern() map[string]Values {
	byPattern := map[string]Values{}
	if root, err := yamldoc.One("planValues", []byte(p)); err == nil && root != nil {
		for i := 0; i+1 < len(root.Content); i += 2 {
			byPattern[root.Content[i].Value] = Values(values.Flow(root.Content[i+1]))
		}
	}
	return byPattern
}

// For returns the values of the patterns that a plan's name matches, with the longest pattern's last.
func (p PlanValues) For(plan string) (matching []Values) {
	byPattern := p.ByPattern()
	length := func(pattern string) int { return 2*len(pattern) - 3*strings.Count(pattern, "*") }
	patterns := slices.SortedFunc(maps.Keys(byPattern), func(a, b string) int { return cmp.Or(length(a)-length(b), strings.Compare(a, b)) })
	for _, pattern := range patterns {
		if matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(plan)); matches {
			matching = append(matching, byPattern[pattern])
		}
	}
	return matching
}

// UnmarshalYAML takes a map of maps.
func (p *PlanValues) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: planValues must be a map from plans to values", node.Line)
	}
	var byPattern map[string]Values
	if err := node.Decode(&byPattern); err != nil {
		return err
	}
	for pattern := range byPattern {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("line %d: planValues: %q is no pattern such as eks*", node.Line, pattern)
		}
	}
	*p = NewPlanValues(byPattern)
	return nil
}

// MarshalYAML writes the map.
func (p PlanValues) MarshalYAML() (any, error) { return Values(p).MarshalYAML() }

// MarshalJSON writes the map.
func (p PlanValues) MarshalJSON() ([]byte, error) { return Values(p).MarshalJSON() }

// UnmarshalJSON takes a map of maps.
func (p *PlanValues) UnmarshalJSON(data []byte) error { return yaml.Unmarshal(data, p) }
