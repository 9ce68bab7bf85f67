package compat_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/capi-lcm/lcm/test/internal/harness"
)

// hiddenCommands are those that the tanzu CLI calls. No help lists them.
var hiddenCommands = []string{"describe", "generate-docs", "info", "post-install"}

// flagAliases maps flags to the names that clusterctl and tanzu have for them. No help lists those as flags.
var flagAliases = map[string]string{
	"--plan":                        "--flavor",
	"--namespace":                   "--target-namespace",
	"--control-plane-machine-count": "--controlplane-machine-count",
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z-]+) `)
	// flagLine matches a flag's shorthand, its name, and the words of a choice such as table|json|yaml.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)(?: ([\w-]+(?:\|[\w-]+)+) )?`)
)

// TestCommands compares the help with a list that has a line for each command, flag, other name of a flag, and choice.
func TestCommands(t *testing.T) {
	t.Parallel()
	user := harness.NewUser(t)
	present := describeCommand(user)
	for _, name := range hiddenCommands {
		present = append(present, describeCommand(user, name)...)
	}
	checkList(t, "commands.txt", present)

	for _, line := range present {
		command, printsJSON := strings.CutSuffix(strings.TrimPrefix(line, "lcm "), " --output=json")
		isGuarded := func(output jsonOutput) bool { return output.command == command }
		if printsJSON && !slices.ContainsFunc(jsonOutputs, isGuarded) {
			t.Errorf("`lcm %s` has -o json; add it to jsonOutputs", command)
		}
	}
}

// describeCommand returns the lines for a command and all below it, or none if there is no such command.
func describeCommand(user *harness.User, path ...string) []string {
	command := strings.Join(slices.Concat([]string{"lcm"}, path), " ")
	help := user.Try("lcm", slices.Concat(path, []string{"--help"})...).Stdout
	if !strings.Contains(help, "Usage:\n  "+command+" ") {
		return nil
	}
	lines := append(describeFlags(user, command, help), command)
	_, children, _ := strings.Cut(help, "Available Commands:\n")
	children, _, _ = strings.Cut(children, "\n\n")
	for _, child := range commandLine.FindAllStringSubmatch(children, -1) {
		lines = append(lines, describeCommand(user, slices.Concat(path, child[1:])...)...)
	}
	return lines
}

func describeFlags(user *harness.User, command, help string) []string {
	var lines []string
	_, flags, _ := strings.Cut(help, "\nFlags:\n")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		shorthand, name, choices := match[1], match[2], match[3]
		line := command + " " + name
		lines = append(lines, line)
		if shorthand != "" {
			lines = append(lines, line+" as "+shorthand)
		}
		if alias := flagAliases[name]; alias != "" && accepts(user, command, alias) {
			lines = append(lines, line+" as "+alias)
		}
		for choice := range strings.FieldsSeq(strings.ReplaceAll(choices, "|", " ")) {
			lines = append(lines, line+"="+choice)
		}
	}
	return lines
}

// accepts reports whether a command knows a flag. With --help, the flags are parsed and nothing runs.
func accepts(user *harness.User, command, flag string) bool {
	return user.Try("lcm", append(strings.Fields(command)[1:], flag+"=1", "--help")...).Code == 0
}
