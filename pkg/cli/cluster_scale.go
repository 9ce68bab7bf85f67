package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterScale() *cobra.Command {
	var options lcm.ScaleOptions
	var plan reviewer
	var confirm lcm.Confirm
	var validation string
	cmd := &cobra.Command{
		Use:   "scale NAME",
		Short: "Change the number of a cluster's machines",
		Long: `Change the number of machines, and nothing else. The BOM's policies judge the new size.
On a terminal it asks before it deletes machines.`,
		Example: `  lcm cluster scale demo -c 3 -w 5

  # Only one group of workers; otherwise the count is spread over all
  lcm cluster scale demo -w 2 --node-pool-name md-1`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			if options.WorkerMachineCount == nil && (options.ControlPlaneMachineCount == nil || options.NodePool != "") {
				return usagef("give a count with -w or -c; --node-pool-name goes with -w")
			}
			options.Review, options.Confirm, options.Validation = plan.announce(cmd), ifAttended(cmd, confirm), lcm.Validation(validation)
			err := client.ScaleCluster(cmd.Context(), options)
			return errors.Join(err, plan.err)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	countFlags(cmd, &options.ControlPlaneMachineCount, &options.WorkerMachineCount)
	cmd.Flags().StringVarP(&options.NodePool, "node-pool-name", "p", "", "`NAME` of the MachineDeployment or MachinePool to scale")
	plan.add(cmd)
	confirm = a.yesFlag(cmd)
	validateFlag(cmd, &validation)
	waitFlag(cmd, &options.Wait)
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
