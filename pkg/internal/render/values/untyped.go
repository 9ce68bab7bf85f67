package values

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
)

// IsInteger reports whether text is a whole number that would be written back the same: 12, not 012.
func IsInteger(text string) bool {
	number, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(number, 10) == text
}

// Untyped reads a value whose type nothing defines. A plain integer, true, false, and a list or
// map in brackets are YAML. For anything else, which is text, it returns nil.
func Untyped(text string) *yaml.Node {
	bracketed := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") ||
		strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}")
	if !bracketed && !IsInteger(text) && text != "true" && text != "false" {
		return nil
	}
	node := AsYAML(text)
	if node == nil || bracketed && node.Style != yaml.FlowStyle {
		return nil
	}
	return node
}

// AsYAML parses a value as one YAML document. It returns nil where that fails: the parser's
// message could repeat a secret.
func AsYAML(text string) *yaml.Node {
	roots, err := yamldoc.Parse("", 0, []byte(text))
	switch {
	case err != nil || len(roots) > 1:
		return nil
	case len(roots) == 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	if _, err := new(yamldoc.Converter).Value(roots[0]); err != nil {
		return nil
	}
	return roots[0]
}
