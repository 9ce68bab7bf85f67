package message

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestHints(t *testing.T) {
	plan, set := Hint{CommandLine: "pass --plan", API: "set Plan"}, Hint{CommandLine: "pass --set", API: "set Values.Set"}
	hinted := WithHint(errors.New("no plan"), plan)
	for _, c := range []struct {
		name             string
		err              error
		commandLine, api string
	}{
		{"none", errors.New("no plan"), "no plan", "no plan"},
		{"one shares the line", hinted, "no plan; pass --plan", "no plan; set Plan"},
		{"wrapped", fmt.Errorf("a: %w (b)", hinted), "a: no plan (b); pass --plan", "a: no plan (b); set Plan"},
		{"reworded", Reword(hinted, "other"), "other; pass --plan", "other; set Plan"},
		{"not found", NotFound(hinted), "no plan; pass --plan", "no plan; set Plan"},
		{"repeated", errors.Join(hinted, hinted), "no plan\nno plan\npass --plan", "no plan\nno plan\nset Plan"},
		{"innermost first", WithHint(hinted, set), "no plan\npass --plan\npass --set", "no plan\nset Plan\nset Values.Set"},
		{
			"others' text", WithHint(errors.New("`kubectl apply -f x --all` failed"), plan),
			"`kubectl apply -f x --all` failed; pass --plan", "`kubectl apply -f x --all` failed; set Plan",
		},
	} {
		if got := ForCommandLine(c.err); got != c.commandLine {
			t.Errorf("%s: the command line gets %q, want %q", c.name, got, c.commandLine)
		}
		if got := WithSteps(c.err.Error(), Hints(c.err), func(hint Hint) string { return hint.API }); got != c.api {
			t.Errorf("%s: the API gets %q, want %q", c.name, got, c.api)
		}
	}
}

func TestWrappersKeepTheCause(t *testing.T) {
	err := WithHint(NotFound(io.EOF), Hint{})
	if !errors.Is(err, io.EOF) || !errors.Is(err, ErrNotFound) || err.Error() != "EOF" || WithHint(nil, Hint{}) != nil {
		t.Errorf("got %v", err)
	}
}
