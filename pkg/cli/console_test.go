package cli

import (
	"strings"
	"testing"
)

func TestConsoleColors(t *testing.T) {
	t.Parallel()
	const text = "Error: failed:\n  warning: a \x1b[2J Note: b"
	for colored, want := range map[bool]string{
		false: "Error: failed:\n  warning: a \\x1b[2J Note: b\n",
		true:  "\x1b[1;31mError:\x1b[0m failed:\n\x1b[1;33m  warning:\x1b[0m a \\x1b[2J Note: b\n",
	} {
		var out strings.Builder
		(&console{out: &out, colored: colored}).print(text)
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}
