package yamldoc

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Walk visits node and all below it, without following aliases.
func Walk(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		Walk(child, visit)
	}
}

// IsNull reports whether node is YAML's null.
func IsNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Field returns the value of a mapping's key, in any letter case, or nil.
func Field(mapping *yaml.Node, key string) *yaml.Node {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if strings.EqualFold(mapping.Content[i].Value, key) {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// Text returns the scalar at a mapping's key, or "".
func Text(mapping *yaml.Node, key string) string {
	if node := Field(mapping, key); node != nil {
		return node.Value
	}
	return ""
}

// String returns a node that holds value and is never read as another type.
func String(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value}
}
