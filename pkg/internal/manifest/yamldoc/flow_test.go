package yamldoc

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestReadTypedRefuses(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"{A: z1,hunter2}":                        "^f:1: the entry near column 8 has no value, since a comma",
		"{A: é, B: x,hunter2 , C: y}":            "^f:1: .* column 13 .* a comma",
		"{A: x,'hunter2'}":                       "a comma",
		"{\r\n  A: x,hunter2  # why:\r\n}":       "^f:2: .* a comma",
		"{A:hunter2}":                            `^f:1: .* a colon needs a space after it, as in \{KEY: value\}$`,
		"A: x\n---\nB:\n- {name: a, hunter2:5}":  "^f:4: .* a colon needs a space .* or since a comma",
		"A: {hunter2}":                           "it has no colon",
		"{A=hunter2}":                            "it has no colon",
		"A: [{b: [{c: x,hunter2}]}]":             "a comma",
		"A:\n- name: a\n  hunter2:5\n  zone: b":  "^f:3: .* put a space after",
		"A:\n- replicas:5\n  name: hunter2\nB: ": "^f:3: .* put a space after",
	} {
		_, err := ReadTyped("f", []byte(source))
		if got := fmt.Sprint(err); !regexp.MustCompile(want).MatchString(got) || strings.Contains(got, "hunter2") {
			t.Errorf("%q: got %v, want %q and no secret", source, err, want)
		}
	}
}

func TestReadTypedKeepsEmptyValues(t *testing.T) {
	t.Parallel()
	for _, source := range []string{
		"A:", "A: null", "{A: }", "{A:}", "{A:, B: x}", "{A : , B: x,}", "{A: null}", "{A: ~}", `{"A":}`, `{"A": null}`, "{A: !!null }",
		"\ufeff{B: é,\r\n A:\r\n}", "{A: # none\n}", "# a\u2028{B: 'x,y', A: }", "B: &b {C:}\nD: *b\nA:",
	} {
		roots, err := ReadTyped("f", []byte(source))
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if value := Field(roots[0], "A"); value == nil || !IsNull(value) {
			t.Errorf("%q: A is %v, want null", source, value)
		}
	}
}
