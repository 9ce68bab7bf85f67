package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterHistory() *cobra.Command {
	var ref lcm.ClusterRef
	var output string
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a cluster's last 10 revisions",
		Long: `List the revisions in a cluster's record, from the oldest to the current one. A revision has finished once it has
reached every machine. "cluster values" and "cluster diff" show one with --revision, and "cluster rollback" goes back to it.`,
		Example: `  lcm cluster history demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			history, err := client.ClusterHistory(cmd.Context(), ref)
			if err != nil {
				return err
			}
			return show(cmd, output, history, func(row func(...string)) {
				row("REVISION", "TIME", "USER", "FINISHED", "VERSION", "BOM", "CHANGES")
				for _, r := range history {
					row(strconv.Itoa(r.Number), formatTime(r.Time, time.RFC3339), cmp.Or(r.User, "-"), strconv.FormatBool(r.Finished),
						cmp.Or(r.Version, "-"), cmp.Or(r.BOM, "-"), describeChanges(r))
				}
			})
		}),
	}
	refFlags(cmd, &ref)
	outputFlag(cmd, &output)
	return cmd
}

func describeChanges(revision lcm.Revision) string {
	switch {
	case revision.RollbackTo != 0:
		return fmt.Sprintf("rollback to %d", revision.RollbackTo)
	case revision.Number > 1 && len(revision.Changes) == 0:
		return "the manifest, from the same inputs"
	}
	return cmp.Or(strings.Join(revision.Changes, ", "), "-")
}

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return "-"
	}
	return t.Format(layout)
}

// revisionFlag adds --revision, which leaves the number 0 unless it is given.
func revisionFlag(cmd *cobra.Command, number *int, usage string) {
	cmd.Flags().Func("revision", usage, func(text string) (err error) {
		*number, err = parseRevision(text)
		return err
	})
}

func parseRevision(text string) (int, error) {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, usagef("%q is no number of a revision; `lcm cluster history` lists them", text)
	}
	return number, nil
}
