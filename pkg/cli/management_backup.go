package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) managementBackup() *cobra.Command {
	var options lcm.BackupOptions
	var output string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write all that a management cluster knows to a file",
		Long: `Write the clusters, everything that lcm stored or applied for them, and the providers' versions,
values and overlays. Nothing is paused or changed. The file holds the clusters' keys and the
clouds' credentials unencrypted, so only its owner can read it.`,
		Example: `  lcm management-cluster backup hub.backup`,
		Args:    arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.File = args[0]
			objects, err := client.BackupManagementCluster(cmd.Context(), options)
			if err != nil {
				return err
			}
			return showMoved(cmd, output, objects, false)
		}),
	}
	targetFlags(cmd, &options.Target)
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", "", "take only the clusters of this `NAMESPACE`")
	cmd.Flags().BoolP("all-namespaces", "A", false, "take the clusters of all namespaces, as is the default")
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	outputFlag(cmd, &output)
	return cmd
}
