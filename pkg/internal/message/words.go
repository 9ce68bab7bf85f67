package message

import (
	"fmt"
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate of which name is most likely a misspelling, or "".
func Nearest(name string, candidates []string) string {
	best, least := "", math.MaxInt
	for _, candidate := range candidates {
		distance, isNear := typos(strings.ToLower(name), strings.ToLower(candidate))
		if isNear && (distance < least || distance == least && candidate < best) {
			best, least = candidate, distance
		}
	}
	return best
}

// typos returns the number of edits between two names, and whether that is few for their length. The words with which
// both start, such as a provider's name, do not make them alike.
func typos(typed, meant string) (count int, isNear bool) {
	same := 0
	for same < min(len(typed), len(meant)) && typed[same] == meant[same] {
		same++
	}
	sharedWordsEnd := strings.LastIndexByte(typed[:same], '_') + 1
	limit := 2 + (len(typed)-sharedWordsEnd)/4
	typed, meant = typed[same:], meant[same:]
	if gap := len(typed) - len(meant); gap > limit || -gap > limit {
		return 0, false
	}
	// Two swapped letters are one typo, though two edits.
	if len(typed) > 1 && len(meant) > 1 && typed[0] == meant[1] && typed[1] == meant[0] && typed[2:] == meant[2:] {
		return 1, true
	}
	count = levenshtein.ComputeDistance(typed, meant)
	return count, count < limit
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
