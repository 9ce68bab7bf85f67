// Package notify carries warnings and progress to the user, and keeps secrets out of them.
package notify

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// shortestSecret is the length below which a value would blank out ordinary words.
const shortestSecret = 4

// A Notifier is safe for concurrent use, and calls its functions one at a time. Each may be nil.
type Notifier struct {
	OnWarning  func(message string)
	OnStep     func(message string)
	OnProgress func(task string, done, total int)

	mu      sync.Mutex
	warned  map[string]bool
	secrets map[string]bool
}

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

// Hide keeps a value out of all later messages: as it is, quoted, and into or out of base64.
func (n *Notifier) Hide(secret string) {
	secret = strings.TrimSpace(secret)
	if len(secret) < shortestSecret {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.secrets == nil {
		n.secrets = map[string]bool{}
	}
	quoted := fmt.Sprintf("%q", secret)
	n.secrets[secret], n.secrets[quoted[1:len(quoted)-1]] = true, true
	n.secrets[base64.StdEncoding.EncodeToString([]byte(secret))] = true
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) > 2*shortestSecret {
		n.secrets[string(decoded)] = true
	}
}

// Redact returns message without the hidden values.
func (n *Notifier) Redact(message string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var found []string
	for secret := range n.secrets {
		if strings.Contains(message, secret) {
			found = append(found, secret)
		}
	}
	// Longest first: a secret that contains another must not be left half visible.
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, secret := range found {
		message = strings.ReplaceAll(message, secret, "(hidden)")
	}
	return message
}

// RedactError returns err with a redacted message; errors.Is and errors.As still see through it.
func (n *Notifier) RedactError(err error) error {
	if err == nil {
		return nil
	}
	if message := n.Redact(err.Error()); message != err.Error() {
		return &redacted{message: message, cause: err}
	}
	return err
}

type redacted struct {
	message string
	cause   error
}

func (r *redacted) Error() string { return r.message }
func (r *redacted) Unwrap() error { return r.cause }
