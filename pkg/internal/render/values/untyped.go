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
// map in brackets are YAML. For anything else, which is text, it returns nil. Braces around no colon, as in {a,b}, are text.
func Untyped(text string) *yaml.Node {
	bracketed := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") ||
		strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") && (strings.Contains(text, ":") || strings.Trim(text, "{ }") == "")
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
	node, _ := Value{Text: text}.parse() // CheckYAML reports it
	return node
}

// CheckYAML refuses a value that loses a part when it is read as YAML, as {a: b,c} does. It is for the place that reads it
// so, since the same value is right for a string.
func (v Value) CheckYAML() error {
	if v.Structured || !strings.Contains(v.Text, "{") {
		return nil
	}
	_, err := v.parse()
	return err
}

// CheckUntyped is CheckYAML for a value that Untyped reads.
func (v Value) CheckUntyped() error {
	if err := v.CheckYAML(); err != nil && Untyped(v.Text) != nil {
		return err
	}
	return nil
}

// parse returns nil for text that is not one YAML document, and beside a node what a FlowChecker finds in it.
func (v Value) parse() (*yaml.Node, error) {
	roots, err := yamldoc.Parse(v.Key, 0, []byte(v.Text))
	if err == nil && len(roots) == 1 {
		_, err = new(yamldoc.Converter).Value(roots[0])
	}
	switch isYAML := err == nil && len(roots) <= 1; {
	case !isYAML:
		return nil, nil
	case len(roots) == 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}, nil
	}
	return roots[0], (&yamldoc.FlowChecker{File: v.Key, Source: v.Text}).Check(roots[0])
}
