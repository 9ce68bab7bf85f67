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
	for _, hinted := range All[*hintedError](err) {
		for _, hint := range hinted.hints {
			if !slices.Contains(hints, hint) {
				hints = append(hints, hint)
			}
		}
	}
	return hints
}

// ForCommandLine returns an error's message and then its hints, with the command line's flags.
func ForCommandLine(err error) string {
	return WithSteps(err.Error(), Hints(err), func(hint Hint) string { return hint.CommandLine })
}

// WithSteps returns a message and then its hints in one wording. A single hint shares the line of a message that has
// only one. Otherwise each hint gets a line of its own.
func WithSteps[H any](text string, hints []H, wording func(H) string) string {
	separator := "\n"
	if len(hints) == 1 && !strings.Contains(text, "\n") {
		separator = "; "
	}
	for _, hint := range hints {
		text += separator + wording(hint)
	}
	return text
}
