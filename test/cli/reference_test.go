package cli_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

var update = flag.Bool("update", false, "write docs/commands.md")

// TestCommandReference keeps the reference equal to the help. `make docs` writes it.
func TestCommandReference(t *testing.T) {
	t.Parallel()
	const file = "../../docs/commands.md"
	user := harness.NewUser(t)
	listed, shared := regexp.MustCompile(`(?m)^  ([a-z-]+) `), regexp.MustCompile(`(?s)\nGlobal Flags:.*|\nUse "lcm.*`)
	want := "# Commands\n\n`make docs` generates this page from the help. The flags of `lcm` itself apply to every command.\n"
	var visit func(path ...string)
	visit = func(path ...string) {
		help := user.LCM(append(path[1:], "--help")...).Stdout
		_, children, isGroup := strings.Cut(help, "Available Commands:\n")
		if len(path) == 1 || !isGroup {
			want += fmt.Sprintf("\n## %s\n\n```text\n%s```\n", strings.Join(path, " "), shared.ReplaceAllString(help, ""))
		}
		if len(path) > 2 && !isGroup && !strings.Contains(help, "Examples:") {
			t.Errorf("the help of %s has no example", path)
		}
		children, _, _ = strings.Cut(children, "\n\n")
		for _, child := range listed.FindAllStringSubmatch(children, -1) {
			if child[1] != "help" && child[1] != "completion" {
				visit(append(slices.Clone(path), child[1])...)
			}
		}
	}
	if visit("lcm"); *update {
		harness.Check(t, os.WriteFile(file, []byte(want), 0o644))
	}
	if diff := cmp.Diff(want, string(harness.Must(os.ReadFile(file))(t))); diff != "" {
		t.Errorf("run `make docs`:\n%s", diff)
	}
}
