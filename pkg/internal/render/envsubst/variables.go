package envsubst

import (
	"maps"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A Variable is a name that a template reads.
type Variable struct {
	Name     string
	Required bool
	// Default is template text, and may name other variables.
	Default string
	// Hint is the message of ${NAME:?message}.
	Hint string

	// withDefault is the expression that has the Default.
	withDefault *expression
}

// Text returns what the template makes of the variable: its value, or else its default without quotes.
func (v Variable) Text(lookup Lookup) (text string, has bool) {
	value, isSet := lookup(v.Name)
	if value.Text != "" || v.withDefault == nil || v.Required {
		return value.Text, isSet || !v.Required
	}
	// A default that cannot be evaluated fails the rendering.
	_ = v.withDefault.expand(lookup, func(literal string) { text += literal }, func(value values.Value) { text += value.Text })
	if unwrapped, isQuoted := unwrap(text); isQuoted {
		text = unwrapped
	}
	return text, true
}

// Variables returns the template's variables by name. As with clusterctl, a variable's first
// occurrence decides whether it is required, and one inside another's default never is.
func (t *Template) Variables() []Variable {
	found := map[string]Variable{}
	var nested []string
	var collect func(arguments []part)
	collect = func(arguments []part) {
		for _, argument := range arguments {
			if argument.expression != nil {
				nested = append(nested, argument.expression.name)
				collect(argument.expression.arguments)
			}
		}
	}
	for _, doc := range t.documents {
		for _, part := range doc.parts {
			e := part.expression
			if e == nil {
				continue
			}
			collect(e.arguments)
			if _, seen := found[e.name]; !seen || e.operator == ":?" {
				found[e.name] = e.variable()
			}
		}
	}
	for _, name := range nested {
		if _, seen := found[name]; !seen {
			found[name] = Variable{Name: name}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
}

func (e *expression) variable() Variable {
	switch {
	case e.hasDefault():
		return Variable{Name: e.name, Default: e.argumentText(), Required: len(e.arguments) == 0, withDefault: e}
	case e.operator == ":?":
		return Variable{Name: e.name, Required: true, Hint: e.argumentText()}
	}
	// Templates use a replacement to make an optional entry out of a value that may be unset.
	return Variable{Name: e.name, Required: e.operator != "/" && e.operator != ":+"}
}
