package yamldoc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// One returns the only document of a file, or an empty mapping where it has none.
func One(file string, data []byte) (*yaml.Node, error) {
	roots, err := ReadTyped(file, data)
	switch {
	case err != nil:
		return nil, err
	case len(roots) == 0:
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1}, nil
	case len(roots) > 1:
		return nil, fmt.Errorf("%s:%d: a second YAML document starts here; this file takes one", file, roots[1].Line)
	}
	return roots[0], nil
}

// CheckHeader refuses a document of another kind or format version, whose fields would all be unknown.
func CheckHeader(file string, root *yaml.Node, apiVersion, kind string) error {
	if !strings.EqualFold(Text(root, "kind"), kind) {
		return fmt.Errorf("%s:%d: not a %s: want a map with apiVersion: %s and kind: %s", file, root.Line, kind, apiVersion, kind)
	}
	if found := Text(root, "apiVersion"); !strings.EqualFold(found, apiVersion) {
		return fmt.Errorf("%s:%d: apiVersion is %q, and this lcm reads %s", file, root.Line, found, apiVersion)
	}
	return nil
}

// Decode fills target from root, and reports every unknown field and wrong shape with its line.
// Field names may be in any letter case.
func Decode[T any](file string, root *yaml.Node, target *T) error {
	checker := shapeChecker{file: file, fields: map[reflect.Type][]string{}}
	checker.check(root, reflect.TypeFor[T](), "the document")
	if len(checker.problems) > 0 {
		return errors.Join(checker.problems...)
	}
	if err := root.Decode(target); err != nil {
		return locate(file, 0, err)
	}
	return nil
}

type shapeChecker struct {
	file     string
	fields   map[reflect.Type][]string
	problems []error
}

func (c *shapeChecker) failf(node *yaml.Node, format string, args ...any) {
	c.problems = append(c.problems, fmt.Errorf("%s:%d: %s", c.file, node.Line, fmt.Sprintf(format, args...)))
}

func (c *shapeChecker) check(node *yaml.Node, want reflect.Type, name string) {
	if node.Kind == yaml.AliasNode || IsNull(node) || decodesItself(want) {
		return
	}
	switch want.Kind() {
	case reflect.Pointer:
		c.check(node, want.Elem(), name)
	case reflect.Struct, reflect.Map:
		switch {
		case node.Kind != yaml.MappingNode:
			c.failf(node, "%s must be a map", name)
		case want.Kind() == reflect.Struct:
			c.checkFields(node, want)
		case want.Elem().Kind() == reflect.Struct:
			for i := 0; i+1 < len(node.Content); i += 2 {
				if node.Content[i].Tag != "!!merge" {
					c.check(node.Content[i+1], want.Elem(), node.Content[i].Value)
				}
			}
		}
	case reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			c.failf(node, "%s must be a list", name)
			return
		}
		for _, item := range node.Content {
			c.check(item, want.Elem(), "an item of "+name)
		}
	default:
		if node.Kind != yaml.ScalarNode {
			c.failf(node, "%s must be a single value", name)
		} else if want == reflect.TypeFor[time.Duration]() && node.Decode(new(time.Duration)) != nil {
			c.failf(node, "%s must be a duration such as 30s", name)
		}
	}
}

// decodesItself reports whether a string type has its own decoder, which may take a node of any shape.
func decodesItself(want reflect.Type) bool {
	return want.Kind() == reflect.String && reflect.PointerTo(want).Implements(reflect.TypeFor[yaml.Unmarshaler]())
}

func (c *shapeChecker) checkFields(node *yaml.Node, want reflect.Type) {
	names, known := c.fields[want]
	if !known {
		for field := range want.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			names = append(names, name)
		}
		c.fields[want] = names
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		index := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key.Value) })
		switch {
		case index >= 0:
			key.Value = names[index]
			c.check(node.Content[i+1], want.Field(index).Type, key.Value)
		case key.Tag == "!!merge":
			c.checkMerged(node.Content[i+1], want)
		default:
			c.failf(key, "unknown field %q%s", key.Value, message.DidYouMean(key.Value, names))
		}
	}
}

func (c *shapeChecker) checkMerged(node *yaml.Node, want reflect.Type) {
	switch node.Kind {
	case yaml.MappingNode:
		c.checkFields(node, want)
	case yaml.SequenceNode:
		for _, item := range node.Content {
			c.checkMerged(item, want)
		}
	}
}
