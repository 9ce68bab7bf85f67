package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// changeFlags adds the flags that say what a change drops and may overwrite.
func changeFlags(cmd *cobra.Command, options *lcm.ChangeOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Unset, "unset", nil, "drop the stored value of `KEY` (repeatable)")
	flags.StringArrayVar(&options.RemoveOverlays, "remove-overlay", nil, "drop the stored overlay of that `NAME` (repeatable)")
	forceConflictsFlag(cmd, &options.ForceConflicts)
	flags.BoolVar(&options.Overwrite, "overwrite", false, "change objects that other clusters use")
}

func forceConflictsFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force-conflicts", false, "overwrite fields that someone else set")
}

// diffFlags are those that apply and diff share.
type diffFlags struct {
	clusterFlags
	diff          lcm.DiffOptions
	output, fleet string
}

func (f *diffFlags) add(a *app, cmd *cobra.Command) {
	cmd.Args, cmd.ValidArgsFunction = arguments(0, 1), cobra.NoFileCompletions
	f.clusterFlags.add(a, cmd)
	cmd.Flag("namespace").Usage = liveNamespaceUsage
	targetFlags(cmd, &f.diff.Target)
	changeFlags(cmd, &f.diff.ChangeOptions)
	cmd.Flags().BoolVar(&f.diff.ReuseValues, "reuse-values", false, "start from the values and overlays that the cluster has stored")
	cmd.Flags().BoolVar(&f.diff.Adopt, "adopt", false, "take over a cluster that another tool made")
	fleetFlag(cmd, &f.fleet)
	outputFlag(cmd, &f.output)
}

func (f *diffFlags) options(args []string) (options lcm.DiffOptions, err error) {
	options = f.diff
	if len(options.Unset)+len(options.RemoveOverlays) > 0 && !options.ReuseValues {
		return options, usagef("--unset and --remove-overlay go with --reuse-values")
	}
	if f.fleet != "" && len(args) > 0 {
		return options, errFleetName
	}
	options.ClusterOptions, err = f.clusterFlags.options(args)
	return options, err
}
