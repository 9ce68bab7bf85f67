package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// underTanzu reports whether the tanzu CLI started this process.
func underTanzu() bool { return os.Getenv("TANZU_BIN") != "" }

// calledAs returns what the user types to run the program at a path.
func calledAs(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".exe")
	if underTanzu() {
		return "tanzu lcm"
	}
	for _, host := range []string{"tanzu", "kubectl", "clusterctl"} {
		if strings.HasPrefix(name, host+"-lcm") {
			return host + " lcm"
		}
	}
	return name
}

// rename makes the help show the name by which the program was called.
func rename(root *cobra.Command, name string) {
	if !strings.Contains(name, " ") {
		root.Use = name
	}
	root.Annotations[cobra.CommandDisplayNameAnnotation] = name
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		cmd.Example = strings.ReplaceAll(cmd.Example, "  lcm ", "  "+name+" ")
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(root)
}

// usageTemplate returns cobra's own template, with flagUsages for its lists of flags. The template of Tanzu's plugin
// runtime would call every command `tanzu lcm`, and leave out the global flags.
func usageTemplate() string {
	cobra.AddTemplateFunc("flagUsages", flagUsages)
	return regexp.MustCompile(`\.(\w+Flags)\.FlagUsages`).ReplaceAllString(new(cobra.Command).UsageTemplate(), "flagUsages .$1")
}

// flagUsages lists flags with each switch as --wait, where pflag writes --wait[=true|false].
func flagUsages(flags *pflag.FlagSet) string {
	const shorthandWidth = len("  -x, ")
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for line := range strings.Lines(flags.FlagUsages()) {
		name, usage, _ := strings.Cut(line[shorthandWidth:], "   ")
		if !strings.HasSuffix(usage, "(default true)\n") {
			name = strings.TrimSuffix(name, "[=true|false]")
		}
		fmt.Fprintf(columns, "%s%s\t%s", line[:shorthandWidth], name, strings.TrimLeft(usage, " "))
	}
	_ = columns.Flush() // writing to a Builder cannot fail
	return out.String()
}

// group returns a command that only holds others. cobra would answer a misspelt one with help and exit 0.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, SuggestionsMinimumDistance: 2, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return unknownCommand(cmd, args[0])
	}}
	cmd.AddCommand(commands...)
	return cmd
}

func unknownCommand(parent *cobra.Command, name string) error {
	hint := ""
	if suggestions := parent.SuggestionsFor(name); len(suggestions) > 0 {
		hint = fmt.Sprintf("; did you mean %q?", suggestions[0])
	}
	return usagef("unknown command %q for %q%s", name, parent.CommandPath(), hint)
}

// explainFlagError adds the nearest flag. Below a misspelt command no flag is known, so there it blames the command.
func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if cmd.HasSubCommands() && cmd.Flags().NArg() > 0 {
		return unknownCommand(cmd, cmd.Flags().Arg(0))
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := message.Nearest(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), names); nearest != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, nearest)
	}
	return err
}

// arguments checks the number of a command's arguments, and names them in its message. A negative most sets no limit.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usagef("wrong number of arguments; want: %s", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		return nil
	}
}
