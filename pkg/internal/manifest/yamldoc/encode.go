package yamldoc

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// numberLike matches what some YAML parser reads as a number, a date or a time.
var numberLike = regexp.MustCompile(`^[-+]?(\.(inf|Inf|INF|nan|NaN|NAN)|0[xXoObB][0-9a-fA-F_]+|` +
	`[0-9._:]+([eE][-+]?[0-9]+)?|\d{4}-\d\d?-\d\d?([Tt ].*)?)$`)

// Encode writes a value of JSON's types as one YAML document with sorted keys. Every string is
// written in a style that YAML 1.1 and 1.2 parsers both read back unchanged.
func Encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(toNode(value)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func toNode(value any) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode, Content: make([]*yaml.Node, 0, 2*len(value))}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, toNode(key), toNode(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode, Content: make([]*yaml.Node, len(value))}
		for i, item := range value {
			node.Content[i] = toNode(item)
		}
		return node
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value, Style: styleOf(value)}
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(value, 'f', -1, 64)}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func styleOf(value string) yaml.Style {
	if strings.ContainsFunc(value, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }) {
		return yaml.DoubleQuotedStyle
	}
	if strings.Contains(value, "\n") {
		// The emitter gets the indentation hint wrong for a block that starts with white space.
		if unicode.IsSpace(rune(value[0])) {
			return yaml.DoubleQuotedStyle
		}
		return yaml.LiteralStyle
	}
	if _, isString := Plain(value).(string); !isString || value == "<<" || value == "=" {
		return yaml.DoubleQuotedStyle
	}
	if strings.ContainsRune("+-.0123456789", rune(value[0])) && numberLike.MatchString(value) {
		return yaml.DoubleQuotedStyle
	}
	return 0
}

// Quote returns text in double quotes, in a form that is both YAML and JSON.
func Quote(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, char := range text {
		switch {
		case char == '"' || char == '\\':
			out.WriteString(`\` + string(char))
		case char == '\n':
			out.WriteString(`\n`)
		case !unicode.IsPrint(char) && char <= 0xFFFF:
			fmt.Fprintf(&out, `\u%04X`, char)
		default:
			out.WriteRune(char)
		}
	}
	out.WriteByte('"')
	return out.String()
}

var plainKey = regexp.MustCompile(`^\w+$`)

// Key returns a name as a map's key, in quotes only if YAML would take it for something else.
func Key(name string) string {
	if _, isText := Plain(name).(string); isText && plainKey.MatchString(name) {
		return name
	}
	return Quote(name)
}
