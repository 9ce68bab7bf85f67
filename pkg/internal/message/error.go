package message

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
