package yamldoc

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// CheckSlips refuses what Kubernetes' parser would drop without a word: a repeated key, and a value that starts with !.
func CheckSlips(file string, roots []*yaml.Node) (err error) {
	for _, root := range roots {
		Walk(root, func(node *yaml.Node) {
			if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
				err = cmp.Or(err, fmt.Errorf("%s:%d: YAML takes the start of a value for a tag; put the value in quotes", file, node.Line))
			}
			if node.Kind != yaml.MappingNode {
				return
			}
			seen := map[string]bool{}
			for i := 0; i < len(node.Content); i += 2 {
				key := node.Content[i]
				if seen[key.Value] && key.Tag != "!!merge" {
					err = cmp.Or(err, fmt.Errorf("%s:%d: duplicate key %q; is a --- missing?", file, key.Line, key.Value))
				}
				seen[key.Value] = true
			}
		})
	}
	return err
}

// RefuseEmpty refuses each of some fields that a map has without a value. An unset variable in a pipeline must not turn a check off.
func RefuseEmpty(file string, mapping *yaml.Node, fields ...string) error {
	for _, field := range fields {
		if node := Field(mapping, field); node != nil && (IsNull(node) || node.Kind == yaml.ScalarNode && node.Value == "") {
			return fmt.Errorf("%s:%d: %s is empty; give it a value, or remove the field", file, node.Line, field)
		}
	}
	return nil
}
