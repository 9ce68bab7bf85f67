package message

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate of which name is most likely a misspelling, or "".
func Nearest(name string, candidates []string) string {
	best, least := "", 2+len(name)/4
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); gap > least || -gap > least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least || (distance == least && best != "" && candidate < best) {
			best, least = candidate, distance
		}
	}
	return best
}

// DidYouMean returns a clause that offers the nearest candidate, or "".
func DidYouMean(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// List joins names for a message, and cuts a long list short.
func List(names []string) string {
	const most = 24
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Count returns "1 error" or "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
