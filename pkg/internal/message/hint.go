package message

import (
	"slices"
	"strings"
)

// A Hint is the next step after an error, in the words of each of lcm's two interfaces. An error's own text
// names no flag, so nothing has to rewrite it.
type Hint struct {
	// CommandLine names flags and commands, and API the options and methods that do the same.
	CommandLine, API string
}

// WithHint returns err with a hint, and with its message unchanged.
func WithHint(err error, hints ...Hint) error {
	if err == nil {
		return nil
	}
	return &hintedError{error: err, hints: hints}
}

type hintedError struct {
	error
	hints []Hint
}

func (e *hintedError) Unwrap() error { return e.error }

// Hints returns the distinct hints of an error and of all that it wraps, the innermost first.
func Hints(err error) (hints []Hint) {
	var visit func(err error)
	visit = func(err error) {
		switch wrapper := err.(type) { //nolint:errorlint // this is the walk that errors.As would do
		case interface{ Unwrap() error }:
			visit(wrapper.Unwrap())
		case interface{ Unwrap() []error }:
			for _, inner := range wrapper.Unwrap() {
				visit(inner)
			}
		}
		if hinted, ok := err.(*hintedError); ok { //nolint:errorlint // as above
			for _, hint := range hinted.hints {
				if !slices.Contains(hints, hint) {
					hints = append(hints, hint)
				}
			}
		}
	}
	visit(err)
	return hints
}

// ForCommandLine returns an error's message and then its hints, with the command line's flags.
func ForCommandLine(err error) string {
	return withSteps(err.Error(), Hints(err), func(hint Hint) string { return hint.CommandLine })
}

// ForAPI returns an error's message and then its hints, with the Go API's options.
func ForAPI(err error) string {
	return withSteps(err.Error(), Hints(err), func(hint Hint) string { return hint.API })
}

// withSteps puts one hint on the line of a short message. Otherwise each hint gets a line of its own.
func withSteps(text string, hints []Hint, wording func(Hint) string) string {
	separator := "\n"
	if len(hints) == 1 && !strings.Contains(text, "\n") {
		separator = "; "
	}
	for _, hint := range hints {
		text += separator + wording(hint)
	}
	return text
}
