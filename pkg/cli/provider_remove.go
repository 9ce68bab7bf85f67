package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerRemove() *cobra.Command {
	return &cobra.Command{
		Use:               "remove NAME",
		Short:             "Take a provider out of the BOM",
		Long:              "Take a provider out of the --bom file, or else out of your own BOM. An included one is excluded.",
		Example:           `  lcm provider remove azure`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeProviders(""),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			removed, err := client.RemoveProvider(cmd.Context(), args[0])
			if err == nil {
				a.console.print(fmt.Sprintf("Removed %s from %s.", removed.Name, removed.Origin))
			}
			return err
		}),
	}
}
