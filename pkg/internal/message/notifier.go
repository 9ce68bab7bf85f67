// Package message words messages, carries warnings and progress to the user, and keeps secrets out of them.
package message

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Hidden stands in the place of a secret.
const Hidden = "(hidden)"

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
	// lengths holds those of the secrets with each beginning, so that redacting takes no longer with
	// the secrets of 10,000 clusters than with one.
	lengths map[string][]int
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
		n.secrets, n.lengths = map[string]bool{}, map[string][]int{}
	}
	quoted := strconv.Quote(secret)
	forms := []string{secret, quoted[1 : len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(secret))}
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) > 2*shortestSecret {
		forms = append(forms, string(decoded))
	}
	for _, form := range forms {
		n.secrets[form] = true
		if start := form[:shortestSecret]; !slices.Contains(n.lengths[start], len(form)) {
			n.lengths[start] = append(n.lengths[start], len(form))
		}
	}
}

// Redact returns message without the hidden values.
func (n *Notifier) Redact(message string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var out strings.Builder
	// Secrets that overlap are hidden as one, so that none is left half visible.
	for at, hiddenTo := 0, 0; at < len(message); at++ {
		for _, length := range n.lengths[message[at:min(at+shortestSecret, len(message))]] {
			if at+length <= len(message) && n.secrets[message[at:at+length]] {
				if at >= hiddenTo {
					out.WriteString(Hidden)
				}
				hiddenTo = max(hiddenTo, at+length)
			}
		}
		if at >= hiddenTo {
			out.WriteByte(message[at])
		}
	}
	return out.String()
}

// RedactError returns err with a redacted message; errors.Is and errors.As still see through it.
func (n *Notifier) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return Reword(err, n.Redact(err.Error()))
}
