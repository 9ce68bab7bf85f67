package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerPull() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "pull [NAME...]",
		Short: "Fetch providers and their bases into the cache",
		Example: `  # Prepare for --offline
  lcm provider pull`,
		ValidArgsFunction: a.completeProviders(""),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			providers, err := client.PullProviders(cmd.Context(), args...)
			return showSucceeded(cmd, output, providers, err)
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
