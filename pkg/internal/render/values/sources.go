package values

import "github.com/capi-lcm/lcm/pkg/internal/message"

// Sources are where a Set looks, from the highest rank down.
type Sources struct {
	Flags Layer
	// Env may be nil.
	Env   func(name string) (string, bool)
	Files Layer
}

// Set returns a new Set over the sources.
func (s Sources) Set(notifier *message.Notifier) *Set { return New(s.Flags, s.Env, s.Files, notifier) }

// Over returns the sources with more values of the lowest rank.
func (s Sources) Over(base Layer) Sources {
	s.Files = s.Files.Over(base)
	return s
}

// Under returns the sources with more values of the highest rank. A nil among them unsets a value
// of the flags and of the files.
func (s Sources) Under(top Layer) Sources {
	s.Flags, s.Files = top.Over(s.Flags), top.Over(s.Files)
	return s
}
