package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterScale() *cobra.Command {
	var options lcm.ScaleOptions
	cmd := &cobra.Command{
		Use:   "scale NAME",
		Short: "Change the number of a cluster's machines",
		Example: `  lcm cluster scale demo -c 3 -w 5

  # Only one group of workers; otherwise the count is spread over all
  lcm cluster scale demo -w 2 --node-pool-name md-1`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			if options.WorkerMachineCount == nil && (options.ControlPlaneMachineCount == nil || options.NodePool != "") {
				return usagef("give a count with -w or -c; --node-pool-name goes with -w")
			}
			return client.ScaleCluster(cmd.Context(), options)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	countFlags(cmd, &options.ControlPlaneMachineCount, &options.WorkerMachineCount)
	cmd.Flags().StringVarP(&options.NodePool, "node-pool-name", "p", "", "`NAME` of the MachineDeployment or MachinePool to scale")
	waitFlag(cmd, &options.Wait)
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
