package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterDiffOptions struct {
	diffFlags
	exitCode bool
	revision int
}

func (a *app) clusterDiff() *cobra.Command {
	var o clusterDiffOptions
	cmd := &cobra.Command{
		Use:   "diff [NAME]",
		Short: "Show what apply would change in a cluster",
		Long: `Show each field that "cluster apply" would change, what others have changed, what would be
deleted, and which machines would be replaced. Nothing is changed, and no Secret's value is shown.`,
		Example: `  lcm cluster diff demo -i gcp -p prod -f values.yaml

  # Does a new BOM change the cluster?
  lcm cluster diff demo --reuse-values --bom next.yaml --exit-code

  # What would going back to revision 3 change?
  lcm cluster diff demo --revision 3`,
		RunE: a.action(o.run),
	}
	o.add(a, cmd)
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "exit with 3 if there is any difference")
	revisionFlag(cmd, &o.revision, "compare with the stored revision of that `NUMBER`, in place of inputs")
	return cmd
}

func (o *clusterDiffOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	options, err := o.options(args)
	if err != nil {
		return err
	}
	var diff *lcm.ClusterDiff
	switch {
	case o.revision != 0:
		diff, err = o.diffRevision(cmd, client, options)
	case o.fleet != "":
		return o.runFleet(cmd, client, options)
	default:
		diff, err = client.DiffCluster(cmd.Context(), options)
	}
	if diff != nil {
		err = errors.Join(err, showDiff(cmd, o.output, diff, true))
	}
	if err == nil && o.exitCode && !diff.Empty() {
		return errDiffers
	}
	return err
}

func (o *clusterDiffOptions) diffRevision(cmd *cobra.Command, client *lcm.Client, options lcm.DiffOptions) (*lcm.ClusterDiff, error) {
	allowed := []string{"revision", "namespace", "kubeconfig", "context", "output", "exit-code", "force-conflicts", "overwrite"}
	var err error
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(allowed, flag.Name) {
			err = usagef("--%s does not go with --revision, whose manifest is stored", flag.Name)
		}
	})
	switch {
	case err != nil:
		return nil, err
	case options.Name == "":
		return nil, usagef("--revision needs the cluster's name")
	}
	return client.DiffRollback(cmd.Context(), lcm.RollbackOptions{
		ClusterRef: lcm.ClusterRef{Target: options.Target, Namespace: options.Namespace, Name: options.Name},
		Revision:   o.revision, ForceConflicts: options.ForceConflicts, Overwrite: options.Overwrite,
	})
}

func (o *clusterDiffOptions) runFleet(cmd *cobra.Command, client *lcm.Client, shared lcm.DiffOptions) error {
	diffs, err := client.DiffFleet(cmd.Context(), lcm.DiffFleetOptions{DiffOptions: shared, Fleet: o.fleet, Only: o.only})
	if diffs != nil {
		err = errors.Join(err, showFleetDiff(cmd, o.output, diffs))
	}
	if err == nil && o.exitCode && anyDiffers(diffs) {
		return errDiffers
	}
	return err
}
