package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterCreateOptions struct {
	clusterFlags
	create       lcm.CreateOptions
	dryRun, wait bool
	state        string
}

func (a *app) clusterCreate() *cobra.Command {
	var o clusterCreateOptions
	cmd := &cobra.Command{
		Use:   "create [NAME]",
		Short: "Create a cluster on the management cluster",
		Long: `Validate a cluster's manifest, have the server try every object, and apply them.
The cluster keeps its manifest, values and overlays for later changes.`,
		Example: `  lcm cluster create demo -i gcp -p prod -f values.yaml --wait

  # Only print it, as "cluster generate" does
  lcm cluster create demo -f config.yaml --dry-run`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	cmd.Flag("namespace").Usage = liveNamespaceUsage
	targetFlags(cmd, &o.create.Target)
	cmd.Flags().BoolVarP(&o.dryRun, "dry-run", "d", false, "print the manifest, and contact no cluster")
	cmd.Flags().BoolVar(&o.create.Overwrite, "overwrite", false, "change existing objects that other clusters use")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "wait until the cluster has the state of --wait-for")
	stateFlag(cmd, &o.state)
	o.create.Confirm = a.yesFlag(cmd)
	timeoutFlag(cmd, &o.create.Timeout, clusterTimeout)
	return cmd
}

func (o *clusterCreateOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	if o.create.ClusterOptions, err = o.options(args); err != nil {
		return err
	}
	if o.dryRun {
		manifest, err := client.GenerateCluster(cmd.Context(), o.create.ClusterOptions)
		return write(cmd, manifest, err)
	}
	if o.wait || cmd.Flags().Changed("wait-for") {
		o.create.WaitFor = lcm.ClusterState(o.state)
	}
	return client.CreateCluster(cmd.Context(), o.create)
}
