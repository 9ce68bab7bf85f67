package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterDelete() *cobra.Command {
	var options lcm.DeleteOptions
	cmd := &cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a cluster with its machines and infrastructure",
		Example: `  lcm cluster delete demo -y --wait`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			return client.DeleteCluster(cmd.Context(), options)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	options.Confirm = a.yesFlag(cmd)
	cmd.Flags().BoolVar(&options.Wait, "wait", false, "wait until it is gone")
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
