package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) managementDestroy() *cobra.Command {
	var options lcm.DestroyManagementOptions
	var inputs providerInputFlags
	cmd := &cobra.Command{
		Use:   "destroy NAME",
		Short: "Delete a cluster that manages itself",
		Long: `Start a kind cluster, move the cluster there, delete it, and remove kind and the cluster's context.
It is refused while the cluster manages others. It also removes what a failed create has made.`,
		Example:           `  lcm management-cluster destroy hub`,
		Args:              arguments(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
			if options.ProviderInputs, err = inputs.options(); err != nil {
				return err
			}
			options.Name = args[0]
			return client.DestroyManagementCluster(cmd.Context(), options)
		}),
	}
	inputs.add(a, cmd)
	targetFlags(cmd, &options.Target)
	bootstrapFlags(cmd, &options.Bootstrap)
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
