package message

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Hidden stands in the place of a secret.
const Hidden = "(hidden)"

// shortestSecret is the length below which a value would blank out ordinary words.
const shortestSecret = 4

// Hide keeps a value out of all later messages: as it is, quoted, and into or out of base64.
func (n *Notifier) Hide(secret string) {
	forms := []string{secret}
	if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(secret)); err == nil && len(decoded) > 2*shortestSecret {
		forms = append(forms, string(decoded))
	}
	n = cmp.Or(n.keeper, n)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, form := range forms {
		n.secrets.add(form)
		for line := range strings.Lines(form) {
			n.pieces.add(line)
		}
	}
}

// HidePiece keeps a part of a secret out of what templates say. It may be an ordinary word, so other messages can hold it.
func (n *Notifier) HidePiece(piece string) {
	n = cmp.Or(n.keeper, n)
	n.mu.Lock()
	defer n.mu.Unlock()
	for line := range strings.Lines(piece) {
		n.pieces.add(line)
	}
}

// Redact returns message without the hidden values.
func (n *Notifier) Redact(message string) string {
	n = cmp.Or(n.keeper, n)
	n.mu.Lock()
	defer n.mu.Unlock()
	return maskURLs(n.secrets.mask(message))
}

// RedactTemplate is Redact for what a template says.
func (n *Notifier) RedactTemplate(message string) string {
	n = cmp.Or(n.keeper, n)
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.pieces.mask(n.secrets.mask(message))
}

// RedactError returns err with a redacted message; errors.Is and errors.As still see through it.
func (n *Notifier) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return Reword(err, n.Redact(err.Error()))
}

// A masker hides a set of texts.
type masker struct {
	texts map[string]bool
	// lengths maps the first bytes of a text to the lengths of all texts that start so. The time for masking
	// then does not grow with the number of secrets.
	lengths map[string][]int
}

func (m *masker) add(secret string) {
	trimmed := strings.TrimSpace(secret)
	if len(trimmed) < shortestSecret {
		return
	}
	if m.texts == nil {
		m.texts, m.lengths = map[string]bool{}, map[string][]int{}
	}
	quoted := strconv.Quote(trimmed)
	inJSON, _ := json.Marshal(trimmed) // a string always encodes
	for _, form := range []string{
		trimmed, quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]), strings.ReplaceAll(trimmed, "'", "''"),
		base64.StdEncoding.EncodeToString([]byte(trimmed)), base64.StdEncoding.EncodeToString([]byte(secret)),
	} {
		m.texts[form] = true
		if start := form[:shortestSecret]; !slices.Contains(m.lengths[start], len(form)) {
			m.lengths[start] = append(m.lengths[start], len(form))
		}
	}
}

func (m *masker) mask(message string) string {
	var out strings.Builder
	// Secrets that overlap are hidden as one, so that none is left half visible.
	hiddenTo := 0
	for at := range len(message) {
		start := message[at:min(at+shortestSecret, len(message))]
		for _, length := range m.lengths[start] {
			if at+length <= len(message) && m.texts[message[at:at+length]] {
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
