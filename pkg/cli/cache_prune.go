package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

const day = 24 * time.Hour

func (a *app) cachePrune() *cobra.Command {
	var options lcm.PruneOptions
	var output string
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove what is not in use from the cache",
		Long:  "Remove what the BOM in use does not need and no command has used of late. Other commands may run meanwhile.",
		Example: `  lcm cache prune

  # Keep only what this BOM needs
  lcm cache prune --bom bom.yaml --unused-for 0`,
		Args: arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			result, err := client.PruneCache(cmd.Context(), options)
			if err != nil {
				return err
			}
			return show(cmd, output, result, func(row func(...string)) {
				verb := "Removed"
				if options.DryRun {
					verb = "Would remove"
				}
				row(fmt.Sprintf("%s %d of %d files, %s.", verb, len(result.Removed), result.Files, size(result.Freed)))
			})
		}),
	}
	options.UnusedFor = 30 * day
	cmd.Flags().Func("unused-for", "spare what was used within this `TIME`, such as 12h (default 30d)", func(value string) (err error) {
		options.UnusedFor, err = parseDuration(value)
		return err
	})
	cmd.Flags().BoolVar(&options.All, "all", false, "remove everything, also what the BOM needs")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only say what would be removed")
	outputFlag(cmd, &output)
	return cmd
}

// parseDuration is time.ParseDuration that also takes whole days, such as 30d.
func parseDuration(text string) (time.Duration, error) {
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		return time.Duration(days) * day, nil
	}
	return time.ParseDuration(text)
}
