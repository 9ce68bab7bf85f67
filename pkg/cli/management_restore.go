package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) managementRestore() *cobra.Command {
	var options lcm.RestoreOptions
	var inputs providerInputFlags
	var output string
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Give a backup's providers and clusters to a cluster",
		Long: `Install the backup's providers on a cluster, which may be empty, and make it the manager of the
backup's clusters. The old management cluster must be gone, or have those clusters paused.
A repeated run finishes an interrupted one.`,
		Example: `  lcm management-cluster restore hub.backup --kubeconfig new.kubeconfig`,
		Args:    arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
			if options.ProviderInputs, err = inputs.options(); err != nil {
				return err
			}
			options.File = args[0]
			objects, err := client.RestoreManagementCluster(cmd.Context(), options)
			if err != nil {
				return err
			}
			return showMoved(cmd, output, objects, options.DryRun)
		}),
	}
	inputs.add(a, cmd)
	targetFlags(cmd, &options.Target)
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "check everything and list the objects, but change nothing")
	timeoutFlag(cmd, &options.Timeout, 10*time.Minute)
	outputFlag(cmd, &output)
	return cmd
}
