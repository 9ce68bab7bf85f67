package yamldoc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
)

var (
	// lineBreak matches what the parser counts as the end of a line.
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	comment   = regexp.MustCompile(`\s#.*`)
)

// ReadTyped is Read for a file that a person typed, whose maps in braces a FlowChecker judges.
func ReadTyped(file string, data []byte) ([]*yaml.Node, error) {
	source, err := fileset.DecodeSource(file, data)
	if err != nil {
		return nil, err
	}
	roots, err := Parse(file, 0, source)
	if err == nil {
		err = (&FlowChecker{File: file, Source: string(source)}).Check(roots...)
	}
	if err != nil {
		return nil, err
	}
	return roots, nil
}

// A FlowChecker finds the entries of maps in braces that have no colon. YAML reads {A: x,y} as A: x and a key y with
// no value, and {A:x} as a key A:x. Their nodes are like those of {A: }, so only the source tells the two apart.
type FlowChecker struct {
	// File, Offset and Source are what Parse was given.
	File   string
	Offset int
	Source string

	lines [][]rune
}

// Check returns an error for the first such entry. It repeats nothing of the source, since the entry may be the rest of a
// password. It also takes the colon off the key of {A:}, which the parser leaves there although YAML 1.2 does not.
func (c *FlowChecker) Check(nodes ...*yaml.Node) error {
	for _, node := range nodes {
		var err error
		switch node.Kind {
		case yaml.AliasNode:
			err = c.Check(node.Alias)
		case yaml.SequenceNode:
			err = c.Check(node.Content...)
		case yaml.MappingNode:
			err = c.checkMap(node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *FlowChecker) checkMap(mapping *yaml.Node) error {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		isEmpty := IsNull(value) && value.Value == "" && value.Style == 0 && value.Anchor == ""
		// A Converter refuses a key that is not a scalar.
		if mapping.Style&yaml.FlowStyle == 0 || !isEmpty || key.Kind != yaml.ScalarNode {
			if err := c.Check(value); err != nil {
				return err
			}
			continue
		}
		typed := strings.TrimSpace(comment.ReplaceAllString(c.between(key, value), ""))
		if !strings.HasSuffix(typed, ":") {
			return fmt.Errorf("%s:%d: the entry near column %d has no value, %s",
				c.File, key.Line, key.Column, whyNoValue(key, key == mapping.Content[0]))
		}
		if typed == key.Value {
			key.Value = strings.TrimSuffix(typed, ":")
		}
	}
	return nil
}

func whyNoValue(key *yaml.Node, isFirst bool) string {
	const (
		space = "a colon needs a space after it, as in {KEY: value}"
		comma = `a comma inside braces ends the value before it; put such a value in quotes, as in {KEY: "a,b"}`
	)
	switch hasColon := strings.Contains(key.Value, ":"); {
	case hasColon && isFirst:
		return "since " + space
	case hasColon:
		return "since " + space + ", or since " + comma
	case isFirst:
		return "since it has no colon; write {KEY: value}, or put text that starts with { in quotes"
	}
	return "since " + comma
}

// between returns the source from the start of one node to the start of a later one. The parser puts an empty value at
// the comma or brace that follows it.
func (c *FlowChecker) between(from, to *yaml.Node) string {
	if c.lines == nil {
		for _, line := range lineBreak.Split(strings.TrimPrefix(c.Source, "\ufeff"), -1) {
			c.lines = append(c.lines, []rune(line))
		}
	}
	var parts []string
	for number := from.Line; number <= min(to.Line, c.Offset+len(c.lines)); number++ {
		line := c.lines[number-c.Offset-1]
		if number == to.Line {
			line = line[:min(to.Column-1, len(line))]
		}
		if number == from.Line {
			line = line[min(from.Column-1, len(line)):]
		}
		parts = append(parts, string(line))
	}
	return strings.Join(parts, "\n")
}
