package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) cacheVerify() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "verify",
		Short:   "Check every file in the cache",
		Long:    "Check every file against its digest. Damaged files are removed, and the command then fails.",
		Example: `  lcm cache verify`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			result, err := client.VerifyCache(cmd.Context())
			if err != nil {
				return err
			}
			err = show(cmd, output, result, func(row func(...string)) {
				for _, path := range result.Removed {
					row("damaged: " + path)
				}
				row(fmt.Sprintf("Checked %s, %d damaged.", message.Count(result.Files, "file"), len(result.Removed)))
			})
			if err == nil && len(result.Removed) > 0 {
				damaged := message.Count(len(result.Removed), "damaged file")
				return fmt.Errorf("removed %s; run `lcm provider pull` before you go offline", damaged)
			}
			return err
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
