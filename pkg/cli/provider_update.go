package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerUpdate() *cobra.Command {
	var output string
	var all bool
	cmd := &cobra.Command{
		Use:   "update [NAME[:VERSION]...]",
		Short: "Move providers to newer versions, and pin them",
		Long: `Change entries of the --bom file, or else of your own BOM. Without a version each goes to its newest
whose contract fits core. A built-in bundle keeps its plans, on the new release as its base.`,
		Example: `  lcm provider update gcp aws:v2.11.1 --bom bom.yaml
  lcm provider update --all --bom bom.yaml`,
		ValidArgsFunction: a.completeProviders(""),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			if all == (len(args) > 0) {
				return usagef("name providers, or pass --all")
			}
			moved, err := client.UpdateProviders(cmd.Context(), args...)
			if err == nil && len(moved) == 0 && output == "table" {
				cmd.PrintErrln("Nothing to update.")
				return nil
			}
			return showSucceeded(cmd, output, moved, err)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "update every provider")
	outputFlag(cmd, &output)
	return cmd
}
