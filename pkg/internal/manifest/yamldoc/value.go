package yamldoc

import (
	"fmt"
	"math"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAliasDepth limits how many aliases may lie within one another.
const maxAliasDepth = 100

// A Converter turns nodes into JSON's types, and reads plain scalars as Kubernetes does (YAML 1.1).
type Converter struct {
	File string
	// Duplicate is told of each key that a mapping repeats; the later value wins. It may be nil.
	Duplicate func(key *yaml.Node)

	aliasDepth, aliased int
}

// Value returns node as a map[string]any, []any, string, int64, float64, bool or nil.
func (c *Converter) Value(node *yaml.Node) (any, error) {
	if c.aliasDepth > 0 {
		c.aliased += 1 + len(node.Value)/64
		if c.aliased > maxAliased || c.aliasDepth > maxAliasDepth {
			return nil, fmt.Errorf("%s:%d: aliases expand past the limit of %d nodes", c.File, node.Line, maxAliased)
		}
	}
	switch node.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		defer func() { c.aliasDepth-- }()
		return c.Value(node.Alias)
	case yaml.MappingNode:
		return c.mapping(node)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			items[i], err = c.Value(item)
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	isQuotedOrBlock := node.Style&^yaml.TaggedStyle != 0
	if isQuotedOrBlock || node.Style&yaml.TaggedStyle != 0 && node.Tag == "!!str" {
		return node.Value, nil
	}
	return Plain(node.Value), nil
}

func (c *Converter) mapping(node *yaml.Node) (map[string]any, error) {
	result := make(map[string]any, len(node.Content)/2)
	var merged []any
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("%s:%d: a key must be a single value; quote text that starts with { or [", c.File, key.Line)
		}
		value, err := c.Value(node.Content[i+1])
		if err != nil {
			return nil, err
		}
		if key.Tag == "!!merge" {
			list, isList := value.([]any)
			if !isList {
				list = []any{value}
			}
			merged = append(merged, list...)
			continue
		}
		if _, repeated := result[key.Value]; repeated && c.Duplicate != nil && c.aliasDepth == 0 {
			c.Duplicate(key)
		}
		result[key.Value] = value
	}
	for _, source := range merged {
		fields, _ := source.(map[string]any)
		for key, value := range fields {
			if _, set := result[key]; !set {
				result[key] = value
			}
		}
	}
	return result, nil
}

// Plain returns what an unquoted scalar means to Kubernetes.
func Plain(scalar string) any {
	switch scalar {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	if !strings.ContainsRune("+-.0123456789", rune(scalar[0])) {
		return scalar
	}
	node := yaml.Node{Kind: yaml.ScalarNode, Value: scalar}
	tag := node.ShortTag()
	if tag != "!!int" && tag != "!!float" {
		return scalar
	}
	if tag == "!!int" {
		var integer int64
		if err := node.Decode(&integer); err == nil {
			return integer
		}
	}
	var number float64
	if err := node.Decode(&number); err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return scalar
	}
	if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
		return int64(number)
	}
	return number
}
