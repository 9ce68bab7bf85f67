package values

import (
	"slices"
	"sync"
)

// Unread finds the values that none of several renderings reads. It is safe for concurrent use.
type Unread struct {
	mu     sync.Mutex
	values []Value
	last   *Set
}

// Note takes the values that one rendering left unused.
func (u *Unread) Note(set *Set, unused []Value) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.last != nil {
		unused = slices.DeleteFunc(u.values, func(value Value) bool { return !slices.Contains(unused, value) })
	}
	u.values, u.last = unused, set
}

// Warn warns of those that every rendering left unused.
func (u *Unread) Warn() {
	if u.last != nil {
		u.last.WarnUnused(u.values)
	}
}
