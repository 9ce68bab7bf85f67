package yttplan

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// convert gives a value the type that its property declares; ytt converts nothing itself. The result
// is nil where the value is blank and the type has no blank, which leaves the default.
// No error repeats the value.
func convert(value values.Value, want *property) (any, error) {
	trimmed := strings.TrimSpace(value.Text)
	node := yamldoc.String(value.Text)
	switch {
	case want.Type == "" && !value.Structured:
		return Untyped(value), value.CheckUntyped()
	case want.Type != "string" && trimmed == "":
		return nil, nil
	case want.Type == "array" && !strings.HasPrefix(trimmed, "[") && !strings.HasPrefix(trimmed, "- ") && !value.Structured:
		node = &yaml.Node{Kind: yaml.SequenceNode}
		for item := range strings.SplitSeq(trimmed, ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				node.Content = append(node.Content, yamldoc.String(item))
			}
		}
	case want.Type == "array" || want.Type == "object" || value.Structured:
		if err := value.CheckYAML(); err != nil {
			return nil, err
		}
		node = values.AsYAML(value.Text)
		if node == nil {
			return nil, fmt.Errorf("%s is not valid YAML", value.Key)
		}
	}
	return convertNode(node, want, value.Key)
}

// Untyped returns a value for a template that declares no type for it. One that YAML would cut stays text.
func Untyped(value values.Value) any {
	if node := values.Untyped(value.Text); node != nil && value.CheckYAML() == nil {
		if converted, err := asTyped(node); err == nil {
			return converted
		}
	}
	return value.Text
}

func convertNode(node *yaml.Node, want *property, path string) (any, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch {
	case want == nil || want.Type == "":
		return asTyped(node)
	case yamldoc.IsNull(node) && want.Nullable:
		return nil, nil
	case want.Type == "array" && node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			var err error
			items[i], err = convertNode(item, want.Items, fmt.Sprintf("%s[%d]", path, i))
			if err != nil {
				return nil, err
			}
		}
		return items, nil
	case want.Type == "object" && node.Kind == yaml.MappingNode:
		return convertMap(node, want, path)
	case node.Kind == yaml.ScalarNode && !yamldoc.IsNull(node):
		if converted, ok := convertScalar(node.Value, want.Type); ok {
			return converted, nil
		}
	}
	return nil, fmt.Errorf("%s must be %s", path, map[string]string{
		"string": "a string", "integer": "an integer", "number": "a number", "boolean": "a boolean, true or false",
		"array": "a list", "object": "a map",
	}[want.Type])
}

func convertMap(node *yaml.Node, want *property, path string) (map[string]any, error) {
	fields, names := map[string]any{}, slices.Sorted(maps.Keys(want.Properties))
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		if want.Properties[name] == nil {
			index := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
			if index < 0 {
				return nil, fmt.Errorf("%s has no field %q (fields: %s)%s",
					path, name, message.List(names), message.DidYouMean(name, names))
			}
			name = names[index]
		}
		if _, repeated := fields[name]; repeated {
			return nil, fmt.Errorf("%s has the field %s twice", path, name)
		}
		if yamldoc.IsNull(pair[1]) {
			continue
		}
		var err error
		fields[name], err = convertNode(pair[1], want.Properties[name], path+"."+name)
		if err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func convertScalar(scalar, want string) (any, bool) {
	trimmed := strings.ToLower(strings.TrimSpace(scalar))
	switch want {
	case "string":
		return scalar, true
	case "integer":
		number, err := strconv.ParseInt(trimmed, 10, 64)
		return number, err == nil
	case "number":
		number, err := strconv.ParseFloat(trimmed, 64)
		return number, err == nil && !math.IsInf(number, 0) && !math.IsNaN(number)
	case "boolean":
		if trimmed == "0" || trimmed == "1" {
			return trimmed == "1", true
		}
		boolean, ok := yamldoc.Plain(trimmed).(bool)
		return boolean, ok
	}
	return nil, false
}

// asTyped converts a node that has no declared type. A scalar that would not be written back the
// same, such as 1.30, 0123 or no, stays text.
func asTyped(root *yaml.Node) (any, error) {
	yamldoc.Walk(root, func(node *yaml.Node) {
		isBare := node.Kind == yaml.ScalarNode && node.Style == 0
		if isBare && !yamldoc.IsNull(node) && fmt.Sprint(yamldoc.Plain(node.Value)) != node.Value {
			*node = *yamldoc.String(node.Value)
		}
	})
	return new(yamldoc.Converter).Value(root)
}
