package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundleDiff() *cobra.Command {
	var name string
	var o reviewFlags
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say what a new version of a bundle changes, with the riskiest change first",
		Long: `List the rights, privileges, webhooks, policies, plans, variables, container images and CRDs that
B adds, drops or changes. Each is a source, or the name of one of the BOM's providers.`,
		Example: `  lcm bundle diff oci://registry.example/acme/bundle:v1.2.3 ./acme

  # For a pull request
  lcm bundle diff acme ./acme -o markdown --fail-on breaking`,
		Args: arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			changes, err := client.DiffBundles(cmd.Context(), lcm.BundleSource{Source: args[0], Name: name},
				lcm.BundleSource{Source: args[1], Name: name})
			if err != nil {
				return err
			}
			return o.show(cmd, changes)
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "the provider's `NAME`, where neither bundle states it")
	o.add(cmd)
	return cmd
}

// reviewFlags say how the changes of a bundle or a BOM are told.
type reviewFlags struct {
	output, failOn string
	exitCode       bool
}

func (o *reviewFlags) add(cmd *cobra.Command) {
	outputFlag(cmd, &o.output, "markdown")
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "exit with 3 if there is any difference")
	choiceFlag(cmd, &o.failOn, "fail-on", "", "exit with 3 if a change has at least this risk", "none", "security", "breaking")
}

func (o *reviewFlags) show(cmd *cobra.Command, changes []lcm.Change) error {
	rows := func(row func(...string)) {
		row("RISK", "PROVIDER", "CHANGE", "SUBJECT", "DETAIL")
		for _, change := range changes {
			detail := change.From + change.To
			if change.Change == "changed" {
				detail = change.From + " -> " + change.To
			}
			row(cmp.Or(change.Risk, "-"), cmp.Or(change.Provider, "-"), change.Change, change.Subject,
				strings.Trim(change.Name+": "+detail, ": "))
		}
	}
	if len(changes) == 0 {
		rows = func(row func(...string)) { row("No changes.") }
	}
	var err error
	if o.output == "markdown" && len(changes) > 0 {
		err = write(cmd, markdownTable(rows), nil)
	} else {
		err = show(cmd, o.output, changes, rows)
	}
	fails := func(change lcm.Change) bool {
		return o.exitCode || change.Risk == o.failOn || change.Risk != "" && o.failOn == "breaking"
	}
	if err == nil && slices.ContainsFunc(changes, fails) {
		return errDiffers
	}
	return err
}

// markdownTable writes the last cell of each row as code, so that a vendor's text cannot be a link or a mention.
func markdownTable(rows func(row func(...string))) (table []byte) {
	asCode := strings.NewReplacer("|", `\|`, "\n", " ", "`", "'")
	rows(func(cells ...string) {
		last := len(cells) - 1
		if table == nil {
			table = fmt.Appendf(nil, "| %s |\n|%s\n", strings.Join(cells, " | "), strings.Repeat(" --- |", len(cells)))
			return
		}
		if cells[last] != "" {
			cells[last] = "`" + message.Printable(asCode.Replace(cells[last])) + "`"
		}
		table = fmt.Appendf(table, "| %s |\n", strings.Join(cells, " | "))
	})
	return table
}
