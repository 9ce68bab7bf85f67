package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterDelete() *cobra.Command {
	var options lcm.DeleteOptions
	var plan reviewer
	cmd := &cobra.Command{
		Use:   "delete NAME",
		Short: "Delete a cluster with its machines and infrastructure",
		Long: `Delete a cluster, and after it the objects that lcm applied for it and that nothing else uses.
It refuses a cluster that is paused, has DELETION_PROTECTION, or is the management cluster itself.`,
		Example: `  lcm cluster delete demo -y --wait

  # See what would be deleted, and what would stay
  lcm cluster delete demo --dry-run`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name, options.Review = args[0], plan.announce(cmd)
			if options.DryRun {
				options.Review = plan.review(cmd)
			}
			err := client.DeleteCluster(cmd.Context(), options)
			return errors.Join(err, plan.err)
		}),
	}
	plan.add(cmd)
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "print what would be deleted and what would stay, and change nothing")
	refFlags(cmd, &options.ClusterRef)
	options.Confirm = a.yesFlag(cmd)
	cmd.Flags().BoolVar(&options.Wait, "wait", false, "wait until it is gone")
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
