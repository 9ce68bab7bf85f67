package cli

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) cacheList() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the bundles, BOMs and releases in the cache",
		Example: `  lcm cache list`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			entries, err := client.ListCache(cmd.Context())
			if err != nil {
				return err
			}
			return show(cmd, output, entries, func(row func(...string)) {
				row("SOURCE", "DIGEST", "SIZE", "COMPLETE", "LAST USED")
				for _, entry := range entries {
					lastUsed := entry.LastUsed.Local().Format(time.DateOnly)
					row(entry.Source, short(entry.Digest), size(entry.Size), strconv.FormatBool(entry.Complete), lastUsed)
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
