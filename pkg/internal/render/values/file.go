package values

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// ParseFile reads a values file. Its documents count as one, so a stray --- does no harm.
func ParseFile(file string, data []byte) (Layer, error) {
	return ParseFileWithin(new(yamldoc.Budget), file, data)
}

// ParseFileWithin is ParseFile for one of several files.
func ParseFileWithin(budget *yamldoc.Budget, file string, data []byte) (Layer, error) {
	roots, err := yamldoc.ReadTyped(file, data)
	if err == nil {
		err = budget.Spend(file, roots)
	}
	var layer Layer
	if err == nil {
		layer, err = FromNodes(file, roots...)
	}
	if err == nil {
		return layer, nil
	}
	text, _ := fileset.DecodeSource(file, data) // the error says so if it is not text
	isMap := len(roots) > 0 && roots[0].Kind == yaml.MappingNode
	if at := shellEntry.FindIndex(text); at != nil && !isMap && !yamlEntry.Match(text) {
		return nil, message.WithHint(notMapError(file, 1+bytes.Count(text[:at[0]], []byte("\n"))), message.Hint{
			CommandLine: "pass this file with --env-file",
			API:         "pass this file in Values.EnvFiles",
		})
	}
	return nil, err
}

// A line of each format, to tell which one a file that does not load was meant as.
var (
	yamlEntry  = regexp.MustCompile(`(?m)^\w+:(\s|$)`)
	shellEntry = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?[\w.]+[ \t]*=`)
)

func notMapError(file string, line int) error {
	return fmt.Errorf("%s:%d: a values file is a map, with lines such as KEY: value (not KEY=value or KEY:value)", file, line)
}

// FromNodes reads values from the roots of documents.
func FromNodes(file string, roots ...*yaml.Node) (Layer, error) {
	return fromNodes(file, aliasedIn(roots), roots...)
}

// aliasedIn returns the nodes for which an alias stands.
func aliasedIn(roots []*yaml.Node) map[*yaml.Node]bool {
	aliased := map[*yaml.Node]bool{}
	for _, root := range roots {
		yamldoc.Walk(root, func(node *yaml.Node) { aliased[node.Alias] = true })
	}
	return aliased
}

func fromNodes(file string, aliased map[*yaml.Node]bool, roots ...*yaml.Node) (Layer, error) {
	reader := fileReader{file: file, layer: Layer{}, keys: map[string]*yaml.Node{}, aliased: aliased}
	for _, root := range roots {
		if err := yamldoc.CheckSpaces(file, root); err != nil {
			return nil, err
		}
		if root.Kind != yaml.MappingNode {
			return nil, notMapError(file, root.Line)
		}
		if _, err := (&yamldoc.Converter{File: file}).Value(root); err != nil {
			return nil, err
		}
		if err := checkDecryptedNode(file, root); err != nil {
			return nil, err
		}
		reader.read(root)
	}
	return reader.layer, errors.Join(reader.problems...)
}

type fileReader struct {
	file     string
	layer    Layer
	keys     map[string]*yaml.Node
	aliased  map[*yaml.Node]bool
	problems []error
}

func (r *fileReader) read(root *yaml.Node) {
	for _, pair := range pairs(root) {
		key, node := pair[0], pair[1]
		name, place := strings.ToUpper(key.Value), fmt.Sprintf("%s:%d", r.file, key.Line)
		if first, repeated := r.keys[name]; repeated {
			r.problems = append(r.problems, fmt.Errorf("%s: duplicate key: %s repeats %s on line %d; keep one",
				place, key.Value, first.Value, first.Line))
		}
		r.keys[name] = key
		switch {
		case node.Kind != yaml.ScalarNode:
			r.layer[name] = &Value{Key: key.Value, Text: Flow(node), Structured: true, Source: Place(place)}
		case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"), node.Anchor != "" && !r.aliased[node]:
			reason := fmt.Errorf("YAML takes the start of %s's value for a tag or an anchor; put the value in quotes", key.Value)
			r.problems = append(r.problems, Bad(key.Value, Place(place), reason))
		case yamldoc.IsNull(node):
			r.layer[name] = nil
		default:
			r.layer.Put(key.Value, node.Value, Place(place))
		}
	}
}

func follow(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// pairs returns a mapping's keys and values, with aliases and merge keys resolved.
func pairs(mapping *yaml.Node) [][2]*yaml.Node {
	var own, merged [][2]*yaml.Node
	seen := map[string]bool{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := follow(mapping.Content[i]), follow(mapping.Content[i+1])
		switch {
		case key.Tag != "!!merge":
			own = append(own, [2]*yaml.Node{key, value})
			seen[key.Value] = true
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, pairs(follow(item))...)
			}
		default:
			merged = append(merged, pairs(value)...)
		}
	}
	for _, pair := range merged {
		if !seen[pair[0].Value] {
			own = append(own, pair)
			seen[pair[0].Value] = true
		}
	}
	return own
}

// Flow writes a node on one line: as JSON, except that a bare scalar such as 1.30 or no stays as
// it was typed, for the field that receives it to decide its type.
func Flow(node *yaml.Node) string {
	var parts []string
	node = follow(node)
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, Flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for _, pair := range pairs(node) {
			parts = append(parts, yamldoc.Quote(pair[0].Value)+": "+Flow(pair[1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if yamldoc.IsNull(node) {
		return "null"
	}
	if _, isString := yamldoc.Plain(node.Value).(string); isString || node.Style != 0 {
		return yamldoc.Quote(node.Value)
	}
	return node.Value
}
