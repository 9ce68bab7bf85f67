package message

import (
	"strings"
	"time"
)

const (
	// longestWait is the most characters of a wait's line. The error at a timeout has the whole text.
	longestWait = 240
	// reminder is the least time between two steps for one subject.
	reminder = time.Minute
)

// Waiting says what a wait lacks: a subject, and perhaps its cause in brackets. It reports false if it is too early for
// another line on that subject, so that the caller tries again.
func (n *Notifier) Waiting(what string) (isSaid bool) {
	text := n.Redact("Waiting for " + what)
	subject, _, _ := strings.Cut(text, " (")
	if letters := []rune(text); len(letters) > longestWait {
		text = string(letters[:longestWait-1]) + "…"
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.OnWait != nil {
		n.OnWait(text)
		return true
	}
	if last, wasSaid := n.waitedFor[subject]; n.OnStep == nil || wasSaid && time.Since(last) < reminder {
		return false
	}
	if n.waitedFor == nil {
		n.waitedFor = map[string]time.Time{}
	}
	n.waitedFor[subject] = time.Now()
	n.OnStep(text)
	return true
}
