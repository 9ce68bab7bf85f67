package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterDiffOptions struct {
	diffFlags
	exitCode bool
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
  lcm cluster diff demo --reuse-values --bom next.yaml --exit-code`,
		RunE: a.action(o.run),
	}
	o.add(a, cmd)
	cmd.Flags().BoolVar(&o.exitCode, "exit-code", false, "exit with 3 if there is any difference")
	return cmd
}

func (o *clusterDiffOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	options, err := o.options(args)
	if err != nil {
		return err
	}
	if o.fleet != "" {
		return o.runFleet(cmd, client, options)
	}
	diff, err := client.DiffCluster(cmd.Context(), options)
	if diff != nil {
		err = errors.Join(err, showDiff(cmd, o.output, diff, true))
	}
	if err == nil && o.exitCode && !diff.Empty() {
		return errDiffers
	}
	return err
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
