package values

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Variable is a name that a plan, an overlay or a components file reads.
type Variable struct {
	Name, Type, Description string
	// Default is text to show; it is empty for a required variable.
	Default  string
	Required bool
	// Source says where the current value comes from, or is "" if nothing sets it.
	Source string
	// Owner names the provider or overlay that declares it.
	Owner string
}

// Merge returns one entry for each name, in order of names. The first declaration describes a
// variable, and any can require it.
func Merge(variables []Variable) []Variable {
	variables = slices.Clone(variables)
	slices.SortStableFunc(variables, func(a, b Variable) int { return strings.Compare(a.Name, b.Name) })
	var merged []Variable
	for _, variable := range variables {
		if len(merged) == 0 || merged[len(merged)-1].Name != variable.Name {
			merged = append(merged, variable)
		} else if first := &merged[len(merged)-1]; variable.Required && !first.Required {
			first.Required, first.Default, first.Owner = true, "", variable.Owner
		}
	}
	return merged
}

// ErrMissing marks the error of Missing.
var ErrMissing = errors.New("missing")

// Missing reports all required variables that nothing sets, or returns nil. A given value that
// nothing uses may be the misspelling of one.
func (s *Set) Missing(variables []Variable) error {
	var lines, unused []string
	for _, value := range s.Unused() {
		unused = append(unused, value.Key)
	}
	for _, variable := range Merge(variables) {
		if !variable.Required || variable.Source != "" {
			continue
		}
		line := fmt.Sprintf("\n  %s (%s)", variable.Name, variable.Owner)
		if variable.Description != "" {
			line += ": " + variable.Description
		}
		if nearest := message.Nearest(variable.Name, unused); nearest != "" {
			line += fmt.Sprintf("; is %s a misspelling of it?", nearest)
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%w %s; give values with --set, -f FILE or the environment:%s", ErrMissing, message.Count(len(lines), "required variable"), strings.Join(lines, ""))
}
