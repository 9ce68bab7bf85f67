package values

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// OwnerLCM is the Owner of a variable that lcm itself reads.
const OwnerLCM = "lcm"

// A Variable is a name that a plan, an overlay or a components file reads.
type Variable struct {
	Name, Type, Description string
	// Default is text to show; it is empty for a required variable.
	Default  string
	Required bool
	// Source says where the current value comes from, if anything sets it.
	Source Source
	// Owner names the provider or overlay that declares it.
	Owner string
	// IsUntyped marks a template's variable that no schema describes. Its Type is string all the same.
	IsUntyped bool
	// Example and Allowed are the schema's, as a user would type them.
	Example string
	Allowed []string
	// DefaultWarning says why users should not keep the default.
	DefaultWarning string
	// Deprecated says why users should stop setting it, and RenamedFrom lists its earlier names.
	Deprecated  string
	RenamedFrom []string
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

// A MissingError lists the required variables that nothing sets.
type MissingError struct {
	Variables []Variable
	// unused names the given values that nothing reads, of which one may be a misspelling.
	unused []string
}

func (e *MissingError) Error() string {
	var out strings.Builder
	fmt.Fprintf(&out, "missing %s:", message.Count(len(e.Variables), "required variable"))
	for i, variable := range e.Variables {
		fmt.Fprintf(&out, "\n  %s (%s)", variable.Name, variable.Owner)
		if variable.Description != "" {
			out.WriteString(": " + variable.Description)
		}
		if i >= maxHints {
			continue
		}
		if nearest := message.Nearest(variable.Name, e.unused); nearest != "" {
			fmt.Fprintf(&out, "; is %s a misspelling of it?", nearest)
		}
	}
	return out.String()
}

// Names returns the names of the missing variables.
func (e *MissingError) Names() (names []string) {
	for _, variable := range e.Variables {
		names = append(names, variable.Name)
	}
	return names
}

// IsMissing reports whether an error holds a MissingError.
func IsMissing(err error) bool {
	_, isMissing := errors.AsType[*MissingError](err)
	return isMissing
}

// Missing returns a *MissingError for the required variables that nothing sets, or nil.
func (s *Set) Missing(variables []Variable) error {
	isSatisfied := func(variable Variable) bool { return !variable.Required || variable.Source.IsKnown() }
	missing := &MissingError{Variables: slices.DeleteFunc(Merge(variables), isSatisfied)}
	if len(missing.Variables) == 0 {
		return nil
	}
	for _, value := range s.Unused() {
		missing.unused = append(missing.unused, value.Key)
	}
	return message.WithHint(missing, message.Hint{
		CommandLine: "give values with --set, -f FILE or the environment",
		API:         "give values with Values.Set, Values.Files or Values.Env",
	})
}
