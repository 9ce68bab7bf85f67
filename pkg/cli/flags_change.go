package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// changeFlags adds the flags that say what a change drops and may overwrite.
func changeFlags(cmd *cobra.Command, options *lcm.ChangeOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&options.Unset, "unset", nil, "drop the stored value of `KEY` (repeatable)")
	flags.StringArrayVar(&options.RemoveOverlays, "remove-overlay", nil, "drop the stored overlay of that `NAME` (repeatable)")
	forceConflictsFlag(cmd, &options.ForceConflicts)
	allowDowngradeFlag(cmd, &options.AllowDowngrade)
	flags.BoolVar(&options.Overwrite, "overwrite", false, "change objects that other clusters use")
}

func forceConflictsFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, "force-conflicts", false, "overwrite fields that someone else set")
}

func allowDowngradeFlag(cmd *cobra.Command, allow *bool) {
	cmd.Flags().BoolVar(allow, "allow-downgrade", false, "go ahead although a bundle in use is older in this BOM, or missing")
}

// A reviewer prints the plan of a change before it is made, in the format of -o.
type reviewer struct {
	output string
	err    error
}

func (r *reviewer) add(cmd *cobra.Command) { outputFlag(cmd, &r.output) }

func (r *reviewer) review(cmd *cobra.Command) func(*lcm.ClusterDiff) {
	return func(diff *lcm.ClusterDiff) { r.err = showDiff(cmd, r.output, diff, false) }
}

// announce is review for a command whose result is no plan. Its table goes to stderr, where the question is.
func (r *reviewer) announce(cmd *cobra.Command) func(*lcm.ClusterDiff) {
	if r.output != "table" {
		return r.review(cmd)
	}
	return func(diff *lcm.ClusterDiff) {
		if !diff.Empty() {
			printer := planPrinter{colored: takesColor(os.Stderr)}
			printer.plan(diff)
			_, r.err = cmd.ErrOrStderr().Write(printer.Bytes())
		}
	}
}

// diffFlags are those that apply and diff share.
type diffFlags struct {
	clusterFlags
	reviewer
	diff  lcm.DiffOptions
	fleet string
	only  []string
}

func (f *diffFlags) add(a *app, cmd *cobra.Command) {
	cmd.Args, cmd.ValidArgsFunction = arguments(0, 1), cobra.NoFileCompletions
	f.clusterFlags.add(a, cmd)
	cmd.Flag("namespace").Usage = liveNamespaceUsage
	targetFlags(cmd, &f.diff.Target)
	changeFlags(cmd, &f.diff.ChangeOptions)
	cmd.Flags().BoolVar(&f.diff.ReuseValues, "reuse-values", false, "start from the values and overlays that the cluster has stored")
	cmd.Flags().BoolVar(&f.diff.Adopt, "adopt", false, "take over a cluster that another tool made")
	fleetFlags(cmd, &f.fleet, &f.only)
	f.reviewer.add(cmd)
}

func (f *diffFlags) options(args []string) (options lcm.DiffOptions, err error) {
	options = f.diff
	if len(options.Unset)+len(options.RemoveOverlays) > 0 && !options.ReuseValues {
		return options, usagef("--unset and --remove-overlay go with --reuse-values")
	}
	if f.fleet != "" && len(args) > 0 {
		return options, errFleetName
	}
	if f.fleet == "" && len(f.only) > 0 {
		return options, usagef("--only goes with --fleet")
	}
	options.ClusterOptions, err = f.clusterFlags.options(args)
	return options, err
}
