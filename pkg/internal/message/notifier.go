// Package message words messages, carries warnings and progress to the user, and keeps secrets out of them.
package message

import (
	"cmp"
	"fmt"
	"sync"
	"time"
)

// A Notifier is safe for concurrent use, and calls its functions one at a time. Each may be nil.
type Notifier struct {
	OnWarning  func(message string)
	OnStep     func(message string)
	OnProgress func(task string, done, total int)
	// OnWait, if not nil, is told each time that a wait has something else to wait for. Else OnStep gets some of those.
	OnWait func(message string)
	// OnDebug gets a line for each request, hit of the cache and pass.
	OnDebug func(message string)

	mu     sync.Mutex
	warned map[string]bool
	// waitedFor has the time at which each subject of a wait was last a step.
	waitedFor map[string]time.Time
	// secrets holds whole values, and pieces the lines and items of those, which a template may print apart.
	secrets, pieces masker
	// keeper, if not nil, holds the secrets in this one's place.
	keeper *Notifier
}

// Silenced returns a Notifier that reports nothing, and shares its secrets with n.
func (n *Notifier) Silenced() *Notifier { return &Notifier{keeper: cmp.Or(n.keeper, n)} }

// Warnf reports a warning, once.
func (n *Notifier) Warnf(format string, args ...any) {
	message := n.Redact(fmt.Sprintf(format, args...))
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.OnWarning == nil || n.warned[message] {
		return
	}
	if n.warned == nil {
		n.warned = map[string]bool{}
	}
	n.warned[message] = true
	n.OnWarning(message)
}

// Stepf reports what an operation is doing.
func (n *Notifier) Stepf(format string, args ...any) {
	message := n.Redact(fmt.Sprintf(format, args...))
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.OnStep != nil {
		n.OnStep(message)
	}
}

// Progress reports how far a task has come.
func (n *Notifier) Progress(task string, done, total int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.OnProgress != nil {
		n.OnProgress(task, done, total)
	}
}

// NotePrefix starts a warning that only says what was not checked.
const NotePrefix = "Note: "
