package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterWait() *cobra.Command {
	var options lcm.WaitOptions
	var state string
	cmd := &cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until a cluster has a state",
		Long: "A cluster is up to date when every machine is new and ready, and the old ones are gone. " +
			"A pause ends the wait with an error.",
		Example: `  lcm cluster wait demo --for up-to-date

  # Until a CNI can be installed
  lcm cluster wait demo --for initialized --timeout 10m`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name, options.For = args[0], lcm.ClusterState(state)
			return client.WaitForCluster(cmd.Context(), options)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	choiceFlag(cmd, &state, "for", "", "the state to wait for",
		string(lcm.UpToDate), string(lcm.Provisioned), string(lcm.Initialized), string(lcm.Available))
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
