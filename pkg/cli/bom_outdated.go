package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomOutdated() *cobra.Command {
	var output string
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "outdated",
		Short: "List the newer versions of the BOM's providers",
		Long: `For each provider from a registry or a release, list the newest patch, the newest version whose
contract fits core, and the latest of all. Prereleases do not count.`,
		Example: `  lcm bom outdated --bom bom.yaml --exit-code`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			updates, err := client.ListUpdates(cmd.Context())
			if updates == nil {
				return err
			}
			err = errors.Join(err, show(cmd, output, updates, func(row func(...string)) {
				row("NAME", "VERSION", "PATCH", "NEWEST", "LATEST")
				for _, update := range updates {
					none := "-"
					if update.Unknown {
						none = "unknown"
					}
					row(update.Name, update.Version, cmp.Or(update.Patch, none), cmp.Or(update.Newest, none), cmp.Or(update.Latest, none))
				}
			}))
			outdated := slices.ContainsFunc(updates, func(update lcm.ProviderUpdate) bool { return update.Newest != "" })
			if err == nil && exitCode && outdated {
				return errDiffers
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 3 if any provider can be updated")
	outputFlag(cmd, &output)
	return cmd
}
