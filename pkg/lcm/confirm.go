package lcm

// A Confirm is asked before a change that needs the user's consent. A nil one declines.
type Confirm = func(question string) bool

// asking returns a Confirm as a function that gives ErrDeclined for a no.
func asking(confirm Confirm) func(question string) error {
	return func(question string) error {
		if confirm == nil || !confirm(question) {
			return ErrDeclined
		}
		return nil
	}
}
