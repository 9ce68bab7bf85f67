package message

import "errors"

// ErrNotFound marks an error about something that the user named, and that does not exist.
var ErrNotFound = errors.New("not found")

// NotFound returns err with its message unchanged, as one that matches ErrNotFound.
func NotFound(err error) error { return Reword(errors.Join(err, ErrNotFound), err.Error()) }

// All returns every error of a type among err and all that it wraps, the innermost first. errors.As finds only one.
func All[T error](err error) (found []T) {
	switch wrapper := err.(type) { //nolint:errorlint // this is the walk that errors.As would do
	case interface{ Unwrap() error }:
		found = All[T](wrapper.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range wrapper.Unwrap() {
			found = append(found, All[T](inner)...)
		}
	}
	if match, ok := err.(T); ok { //nolint:errorlint // as above
		found = append(found, match)
	}
	return found
}

// Reword returns err with another message; errors.Is and errors.As still see through it.
func Reword(err error, text string) error {
	if text == err.Error() {
		return err
	}
	return &rewordedError{text: text, cause: err}
}

type rewordedError struct {
	text  string
	cause error
}

func (e *rewordedError) Error() string { return e.text }
func (e *rewordedError) Unwrap() error { return e.cause }
