package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterRestart() *cobra.Command {
	var options lcm.RestartOptions
	var plan reviewer
	var confirm lcm.Confirm
	cmd := &cobra.Command{
		Use:   "restart NAME",
		Short: "Replace a cluster's machines with like ones, which renews their certificates",
		Long: `Replace the machines of the control plane, and then those of the workers, by each group's own rollout strategy.
The cluster's inputs stay as they are. On a terminal it asks first.`,
		Example: `  lcm cluster restart demo --wait

  # Renew the control plane's certificates
  lcm cluster restart demo --control-plane`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name, options.Review, options.Confirm = args[0], plan.announce(cmd), ifAttended(cmd, confirm)
			_, err := client.RestartCluster(cmd.Context(), options)
			return errors.Join(err, plan.err)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	cmd.Flags().BoolVar(&options.ControlPlane, "control-plane", false, "restart the control plane, and no workers unless named")
	cmd.Flags().StringArrayVar(&options.NodePools, "node-pool", nil, "restart only the group of workers with that `NAME` (repeatable)")
	plan.add(cmd)
	confirm = a.yesFlag(cmd)
	waitFlag(cmd, &options.Wait)
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
