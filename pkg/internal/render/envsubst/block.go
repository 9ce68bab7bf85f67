package envsubst

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// lineBreak matches all that YAML takes for the end of a line.
var lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

// yamlSyntax matches what ends a bare scalar, or keeps text from being one.
var yamlSyntax = regexp.MustCompile("^[#!&*@%|>`,]|\\s#|: |:$")

// A payload is the text of a block scalar, often a file in its own right, such as a manifest in a Secret.
type payload struct {
	*filler
	text string
	// written holds the text to put for each marker.
	written map[string]string
	err     error
}

// fillBlock puts values into a block scalar as typed. Where the block holds YAML that quotes a
// slot, the value is escaped for those quotes, so that whoever parses the block gets it as typed.
func (f *filler) fillBlock(text string) (string, error) {
	needsCare := func(s slot) bool {
		return strings.ContainsAny(s.Text, `"'\`) || hasControl(s.Text) || yamlSyntax.MatchString(s.Text)
	}
	if !slices.ContainsFunc(f.slotsIn(text), needsCare) {
		return f.asTyped(text), nil
	}
	p := &payload{filler: f, text: text, written: map[string]string{}}
	p.prepare(text)
	return marker.ReplaceAllStringFunc(p.text, func(match string) string { return p.written[match] }), p.err
}

func hasControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// prepare decides how each value in text is written.
func (p *payload) prepare(text string) {
	roots, err := yamldoc.Parse("", 0, []byte(text))
	if err != nil || slices.ContainsFunc(roots, func(root *yaml.Node) bool { return root.Kind == yaml.ScalarNode }) {
		p.verbatim(text)
		return
	}
	// Markers in the payload's comments stay on their line.
	for _, match := range marker.FindAllString(text, -1) {
		p.written[match] = lineBreak.ReplaceAllString(p.slots[markerIndex(match)].Text, " ")
	}
	for _, root := range roots {
		yamldoc.Walk(root, func(node *yaml.Node) {
			if strings.Contains(node.Value, markerPrefix) {
				p.scalar(text, node)
			}
		})
	}
}

func (p *payload) scalar(text string, node *yaml.Node) {
	matches, slots := marker.FindAllString(node.Value, -1), p.slotsIn(node.Value)
	style := node.Style &^ yaml.TaggedStyle
	if style == yaml.SingleQuotedStyle && slices.ContainsFunc(slots, func(s slot) bool { return hasControl(s.Text) }) {
		// Single quotes have no escape for a line break, so the scalar gets double ones.
		token := "'" + strings.ReplaceAll(node.Value, "'", "''") + "'"
		if !strings.Contains(p.text, token) {
			err := fmt.Errorf("%s:%d: the value of %s has a line break or control character, "+
				"which single quotes over several lines cannot hold",
				p.file, slots[0].line, slots[0].Key)
			p.err = &values.BadError{Variable: slots[0].Key, Err: err}
		}
		p.text = strings.Replace(p.text, token, yamldoc.Quote(node.Value), 1)
		style = yaml.DoubleQuotedStyle
	}
	switch style {
	case yaml.DoubleQuotedStyle:
		for i, match := range matches {
			quoted := yamldoc.Quote(slots[i].Text)
			p.written[match] = quoted[1 : len(quoted)-1]
		}
	case yaml.SingleQuotedStyle:
		for i, match := range matches {
			p.written[match] = strings.ReplaceAll(slots[i].Text, "'", "''")
		}
	case yaml.LiteralStyle, yaml.FoldedStyle:
		p.prepare(node.Value)
		for _, match := range matches {
			indent := strings.Repeat(" ", max(indentOf(text, match)-indentOf(node.Value, match), 0))
			p.written[match] = lineBreak.ReplaceAllString(p.written[match], "${0}"+indent)
		}
	default:
		p.verbatim(node.Value)
		p.warnIfCut(node.Value, slots)
		for i, match := range matches {
			// Alone on its line, a value of several lines stays inside its place only if all are indented.
			if slots[i].alone {
				p.written[match] = slot{Value: slots[i].Value, indent: indentOf(text, match)}.fragment()
			}
		}
	}
}

// warnIfCut warns of a value that the block's reader would not get whole from a bare slot. Quoting it could
// be wrong, since the block may only look like YAML.
func (p *payload) warnIfCut(marked string, slots []slot) {
	text := strings.TrimSpace(p.asTyped(marked))
	if _, isQuoted := unwrap(text); isQuoted || values.Untyped(text) != nil || slices.ContainsFunc(slots, slot.isAlone) {
		return
	}
	if read := values.AsYAML("key: " + text); read != nil && len(read.Content) == 2 && read.Content[1].Value == text {
		return
	}
	for _, s := range slots {
		if yamlSyntax.MatchString(s.Text) || lineBreak.MatchString(strings.TrimSpace(s.Text)) {
			p.Notify.Warnf("%s:%d: the value of %s goes unquoted into YAML inside a block, whose reader will not get it as typed; "+
				"put it in quotes there", p.file, s.line, s.Key)
		}
	}
}

// verbatim writes the values in text as typed. The rules of its quotes are unknown, so a value
// that may upset them gets a warning.
func (p *payload) verbatim(text string) {
	for _, span := range marker.FindAllStringIndex(text, -1) {
		match := text[span[0]:span[1]]
		s := p.slots[markerIndex(match)]
		p.written[match] = s.Text
		quote := openQuote(text[strings.LastIndexByte(text[:span[0]], '\n')+1 : span[0]])
		if quote != 0 && strings.ContainsAny(s.Text, string(quote)+`\`) {
			p.Notify.Warnf("%s:%d: the value of %s holds a %c or a backslash, and goes unescaped between quotes in text that is not YAML; "+
				"check that its reader accepts it", p.file, s.line, s.Key, quote)
		}
		if quote != 0 && lineBreak.MatchString(s.Text) {
			p.Notify.Warnf("%s:%d: the value of %s holds a line break, and goes between quotes in text that is not YAML; "+
				"if it is from a file, remove the newline at its end", p.file, s.line, s.Key)
		}
	}
}

// openQuote returns the quote that is open at the end of line, or 0.
func openQuote(line string) rune {
	var open rune
	for _, char := range line {
		if char == open {
			open = 0
		} else if open == 0 && (char == '"' || char == '\'') {
			open = char
		}
	}
	return open
}

// indentOf returns the indentation of the line of text that holds match.
func indentOf(text, match string) int {
	before, _, _ := strings.Cut(text, match)
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return len(line) - len(strings.TrimLeft(line, " "))
}
