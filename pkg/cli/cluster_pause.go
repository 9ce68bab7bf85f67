package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterPause() *cobra.Command {
	var ref lcm.ClusterRef
	cmd := &cobra.Command{
		Use:     "pause NAME",
		Short:   "Make the controllers leave a cluster alone",
		Long:    "Pause a cluster. Its nodes keep running, but no machine is made, repaired or deleted until it is resumed.",
		Example: `  lcm cluster pause demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			return client.PauseCluster(cmd.Context(), ref)
		}),
	}
	refFlags(cmd, &ref)
	return cmd
}

func (a *app) clusterResume() *cobra.Command {
	var options lcm.ResumeOptions
	cmd := &cobra.Command{
		Use:     "resume NAME",
		Short:   "End a cluster's pause",
		Long:    "Resume a cluster. If someone has deleted it during the pause, this asks first, since the deletion then goes ahead.",
		Example: `  lcm cluster resume demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			return client.ResumeCluster(cmd.Context(), options)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	options.Confirm = a.yesFlag(cmd)
	return cmd
}
