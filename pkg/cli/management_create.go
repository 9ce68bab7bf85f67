package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type managementCreateOptions struct {
	clusterFlags
	create lcm.CreateManagementOptions
}

func (a *app) managementCreate() *cobra.Command {
	var o managementCreateOptions
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Make a cluster that manages itself, from nothing",
		Long: `Start a kind cluster, install the providers, create the cluster, install the providers there,
move the cluster into itself, add its context to the kubeconfig, and remove kind.

The values are for both the cluster and the providers, and are checked before anything starts.
After a failure kind is kept, and the same command goes on.`,
		Example: `  lcm management-cluster create hub -i gcp -f values.yaml --set-file CLUSTER_RESOURCES=cni.yaml

  # With a cluster that you have, in place of kind
  lcm management-cluster create hub -i gcp -f values.yaml --bootstrap-kubeconfig spare.kubeconfig`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	// Here -i names the cluster's own provider, and -c a number of machines.
	addProviderFlags(a, cmd, &o.create.Providers, "infrastructure")
	flags := cmd.Flags()
	flags.StringArrayVar(&o.create.Providers.Overlays, "provider-overlay", nil,
		"`PATH` of a ytt overlay for the providers, or of a folder of them (repeatable)")
	flags.StringVar(&o.create.Kubeconfig, "kubeconfig", "", "kubeconfig `FILE` that gets the cluster's context (default: as kubectl)")
	flags.BoolVar(&o.create.DryRun, "dry-run", false, "check the inputs, and start nothing")
	bootstrapFlags(cmd, &o.create.Bootstrap)
	timeoutFlag(cmd, &o.create.Timeout, clusterTimeout)
	o.create.Confirm = a.yesFlag(cmd)
	return cmd
}

func (o *managementCreateOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	if o.create.ClusterOptions, err = o.options(args); err != nil {
		return err
	}
	return client.CreateManagementCluster(cmd.Context(), o.create)
}

func bootstrapFlags(cmd *cobra.Command, bootstrap *lcm.Bootstrap) {
	cmd.Flags().StringVar(&bootstrap.Target.Kubeconfig, "bootstrap-kubeconfig", "",
		"kubeconfig `FILE` of a cluster to use in place of kind")
	cmd.Flags().StringVar(&bootstrap.Image, "bootstrap-image", "", "container `IMAGE` of kind's node (default: kind's own)")
}
