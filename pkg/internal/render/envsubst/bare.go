package envsubst

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// word matches text in which YAML sees no syntax.
var word = regexp.MustCompile(`^[\w/]([\w./@+=-]|[ :][\w/])*$`)

// fillBare reads the value of an unquoted slot by the type of its field.
func (f *filler) fillBare(node *yaml.Node, path manifest.Path) error {
	s, whole := f.whole(node)
	text := f.asTyped(node.Value)
	if text == "" {
		node.Value = ""
		return nil
	}
	// Such text is the same string in every type of field, so no CRD has to be fetched for it.
	if _, isString := yamldoc.Plain(text).(string); isString && word.MatchString(text) || f.holdsPlaceholder(text) {
		replace(node, yamldoc.String(text))
		return nil
	}
	field, err := f.Find.Field(f.gvk, path)
	if err != nil {
		return err
	}
	var value *yaml.Node
	switch fieldType := field.Type(); {
	case fieldType == kinds.Other, whole && s.Structured && fieldType != kinds.String:
		if err := checkYAML(f.slotsIn(node.Value)...); err != nil {
			return err
		}
		value = f.asYAML(node.Value)
		if value == nil {
			return f.notYAML(f.slotsIn(node.Value)[0], path)
		}
		keepStrings(value, field)
	case fieldType == kinds.IntOrString && values.IsInteger(text):
		value = values.AsYAML(text)
	case fieldType == kinds.String && whole && s.Structured:
		f.Notify.Warnf("%s:%d: %s is a list or a map, but %s takes a string, and gets it as JSON", f.file, s.line, s.Key, path)
	case fieldType == kinds.Undefined:
		value = values.Untyped(text)
		if err := checkYAML(f.slotsIn(node.Value)...); err != nil && value != nil {
			return err
		}
		f.filled[len(f.filled)-1].Untyped = text
	}
	if value == nil {
		if unwrapped, ok := unwrap(text); ok && whole {
			f.Notify.Warnf("%s:%d: the quotes around the value of %s are dropped, as clusterctl drops them in an unquoted slot",
				f.file, s.line, s.Key)
			text, f.filled[len(f.filled)-1].Untyped = unwrapped, ""
		}
		value = yamldoc.String(text)
	}
	replace(node, value)
	return nil
}

func (f *filler) holdsPlaceholder(text string) bool {
	return f.Placeholders && strings.Contains(text, "${")
}

// asYAML parses a bare scalar with its values in place. The parser folded the lines of slots that
// each had their own, so those get their line breaks back.
func (f *filler) asYAML(marked string) *yaml.Node {
	slots := f.slotsIn(marked)
	if !slices.ContainsFunc(slots, func(s slot) bool { return !s.alone }) {
		lines := make([]string, len(slots))
		for i, s := range slots {
			lines[i] = strings.Repeat(" ", s.indent) + s.fragment()
		}
		if node := values.AsYAML(strings.Join(lines, "\n")); node != nil && strings.TrimSpace(marker.ReplaceAllString(marked, "")) == "" {
			return node
		}
	}
	return values.AsYAML(f.asTyped(marked))
}

// inBrackets returns the entries that a slot directly inside [] or {} stands for.
func (f *filler) inBrackets(s slot, opening, closing string, path manifest.Path) ([]*yaml.Node, error) {
	text := s.Text
	if f.holdsPlaceholder(text) {
		text = yamldoc.Quote(text)
	}
	if !s.Structured || !strings.HasPrefix(text, opening) {
		text = opening + text + closing
	}
	entries := s
	entries.Text = text
	if err := checkYAML(entries); err != nil {
		return nil, err
	}
	node := values.AsYAML(text)
	if node == nil || node.Style != yaml.FlowStyle {
		return nil, f.notYAML(s, path)
	}
	field, err := f.Find.Field(f.gvk, path)
	keepStrings(node, field)
	yamldoc.Walk(node, func(node *yaml.Node) { node.Line = s.line })
	f.record(path, s)
	return node.Content, err
}

// checkYAML refuses the values of slots that take YAML, if that would cut one.
func checkYAML(slots ...slot) error {
	for _, s := range slots {
		if err := s.CheckYAML(); err != nil {
			return values.Bad(s.Key, s.Source, err)
		}
	}
	return nil
}

func (f *filler) notYAML(s slot, path manifest.Path) error {
	err := fmt.Errorf("%s:%d: the value of %s is not valid YAML, which %s of %s takes", f.file, s.line, s.Key, path, f.gvk.Kind)
	return &values.BadError{Variable: s.Key, Err: err}
}

// keepStrings keeps bare scalars such as 1.30 and no as typed, where their field takes a string.
func keepStrings(node *yaml.Node, field kinds.Field) {
	switch node.Kind {
	case yaml.ScalarNode:
		if field.Type() == kinds.String && !yamldoc.IsNull(node) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			keepStrings(item, field.Child("0"))
		}
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			keepStrings(pair[1], field.Child(pair[0].Value))
		}
	}
}

// unwrap returns the content of a value that is wholly one quoted string.
func unwrap(text string) (string, bool) {
	if len(text) < 2 || text[0] != text[len(text)-1] || text[0] != '"' && text[0] != '\'' {
		return "", false
	}
	inner := text[1 : len(text)-1]
	if !strings.Contains(inner, text[:1]) {
		return inner, true
	}
	// The brackets refuse what a comment or a second scalar would leave over.
	if node := values.AsYAML("[" + text + "]"); node != nil && len(node.Content) == 1 && node.Content[0].Kind == yaml.ScalarNode {
		return node.Content[0].Value, true
	}
	return "", false
}

// replace gives node the content of value. It keeps its line, and its address, to which aliases point.
func replace(node, value *yaml.Node) {
	yamldoc.Walk(value, func(child *yaml.Node) { child.Line = node.Line })
	*node = *value
}
