package envsubst

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	drone "github.com/drone/envsubst/v2"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

const maxNesting = 32

var (
	plainName = regexp.MustCompile(`^\$\{[ \t]*([\pL\d_]+)[ \t]*\}`)
	opening   = regexp.MustCompile(`^\$\{(#?)([\pL\d_]+)(:[=?+-]|=|[:/#%,^]|)`)
)

// An expression is one ${...}.
type expression struct {
	source, name string
	// operator is "" for a plain variable, or the characters after the name.
	operator string
	// arguments follow the operator: template text and nested expressions.
	arguments []part
	err       error
}

// parseExpression reads the expression at the start of source, and returns it with its length.
func parseExpression(source string, depth int) (*expression, int) {
	if match := plainName.FindStringSubmatch(source); match != nil {
		return &expression{source: match[0], name: match[1]}, len(match[0])
	}
	match := opening.FindStringSubmatch(source)
	// The operator is a # before the name, or what follows the name.
	if match == nil || match[1]+match[3] == "" || depth > maxNesting {
		return &expression{err: errors.New("malformed ${...}: want a name, as in ${NAME} or ${NAME:=default}")}, len("${")
	}
	parsed := &expression{name: match[2], operator: match[1] + match[3]}
	for at := len(match[0]); ; {
		start := at
		for at < len(source) && source[at] != '}' && !strings.HasPrefix(source[at:], "${") {
			at++
		}
		if at > start {
			parsed.arguments = append(parsed.arguments, part{text: source[start:at]})
		}
		if at == len(source) {
			return &expression{err: fmt.Errorf("${%s has no closing brace", parsed.name)}, len("${")
		}
		if source[at] == '}' {
			parsed.source = source[:at+1]
			if _, err := drone.Parse(parsed.source); err != nil {
				parsed.err = fmt.Errorf("${%s...}: %w", parsed.name, err)
			}
			return parsed, at + 1
		}
		nested, length := parseExpression(source[at:], depth+1)
		if nested.err != nil {
			return nested, len("${")
		}
		parsed.arguments = append(parsed.arguments, part{expression: nested})
		at += length
	}
}

func (e *expression) hasDefault() bool {
	return e.operator == ":=" || e.operator == ":-" || e.operator == "="
}

// argumentText returns the arguments as the template has them.
func (e *expression) argumentText() string {
	var out strings.Builder
	for _, argument := range e.arguments {
		out.WriteString(argument.text)
		if argument.expression != nil {
			out.WriteString(argument.expression.source)
		}
	}
	return out.String()
}

// expand hands over the expression's result in pieces: the template's own text to literal, and
// what came from the user to given.
func (e *expression) expand(lookup Lookup, literal func(string), given func(values.Value)) error {
	value, isSet := lookup(e.name)
	value.Key = e.name
	switch {
	case e.hasDefault() && value.Text == "", e.operator == ":+" && value.Text != "":
		for _, argument := range e.arguments {
			if argument.expression == nil {
				literal(argument.text)
			} else if err := argument.expression.expand(lookup, literal, given); err != nil {
				return err
			}
		}
	case e.operator == ":?" && value.Text == "":
		return fmt.Errorf("%s is not set: %s", e.name, e.argumentText())
	case e.operator == ":+":
		// Without a value, the alternative gives nothing.
	case e.operator == "", e.operator == ":?", e.hasDefault():
		if isSet {
			given(value)
		}
	default:
		result, err := e.evaluate(lookup)
		if result != "" {
			given(values.Value{Key: e.name, Text: strings.ToValidUTF8(result, "")})
		}
		return err
	}
	return nil
}

// evaluate applies a string function, such as ${V#v} or ${V:0:54}, with clusterctl's own library.
func (e *expression) evaluate(lookup Lookup) (result string, err error) {
	defer func() {
		// The library slices past the end for a negative length.
		if recover() != nil {
			err = fmt.Errorf("%s is out of range", e.source)
		}
	}()
	return drone.Eval(e.source, func(name string) string {
		value, _ := lookup(name)
		return value.Text
	})
}
