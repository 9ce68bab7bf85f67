package values

import (
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A BadError says that the value of a variable is refused. It holds the variable's name, and never the value.
type BadError struct {
	Variable string
	// Err says why, and names the variable.
	Err error
}

func (e *BadError) Error() string { return e.Err.Error() }
func (e *BadError) Unwrap() error { return e.Err }

// Bad returns a *BadError that also says where the value came from: a place before the message, or a flag in a hint.
func Bad(variable string, source Source, reason error) error {
	bad := &BadError{Variable: variable, Err: reason}
	switch {
	case source.isOption():
		return message.WithHint(bad, message.Hint{
			CommandLine: fmt.Sprintf("correct %s in %s", variable, source),
			API:         fmt.Sprintf("correct %s in %s", variable, source.option()),
		})
	case source.IsKnown():
		return fmt.Errorf("%s: %w", source, bad)
	}
	return bad
}
