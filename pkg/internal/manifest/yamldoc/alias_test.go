package yamldoc

import (
	"strings"
	"testing"
)

func TestAliasesCountTogether(t *testing.T) {
	// Each document stays under its own limit.
	const document = "---\na: &a [0,0,0,0,0,0,0,0,0]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b]\n" +
		"d: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c]\ne: &e [*d,*d,*d,*d,*d,*d,*d,*d,*d]\nf: [*e,*e,*e,*e,*e,*e,*e,*e,*e]\n"
	for text, passes := range map[string]bool{document: true, strings.Repeat(document, 300): false, "a: &a [*a]": false} {
		if _, err := Read("f", []byte(text)); (err == nil) != passes {
			t.Errorf("%d bytes: %v", len(text), err)
		}
	}
}
