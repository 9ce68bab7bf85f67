package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func fleetFlags(cmd *cobra.Command, file *string, only *[]string) {
	cmd.Flags().StringVar(file, "fleet", "", "`FILE` with a document of values for each cluster, which go over all others")
	cmd.Flags().StringArrayVar(only, "only", nil, "work on the fleet's cluster `NAME` or NAMESPACE/NAME, and leave the others (repeatable)")
}

var errFleetName = usagef("--fleet takes the names from its file; leave NAME out")

// showDiffs prints the plan of each cluster that has one.
func showDiffs(cmd *cobra.Command, diffs []*lcm.ClusterDiff, newContent bool) error {
	for _, diff := range diffs {
		if diff.Empty() {
			continue
		}
		if err := errors.Join(showDiff(cmd, "table", diff, newContent), write(cmd, []byte("\n"), nil)); err != nil {
			return err
		}
	}
	return nil
}

// showFleetDiff prints the plans of a fleet, and then a line for each cluster.
func showFleetDiff(cmd *cobra.Command, format string, diffs []*lcm.ClusterDiff) error {
	if format == "table" {
		if err := showDiffs(cmd, diffs, true); err != nil {
			return err
		}
	}
	return show(cmd, format, diffs, func(row func(...string)) {
		row("NAMESPACE", "NAME", "PLAN")
		for _, diff := range diffs {
			row(diff.Namespace, diff.Name, shortSummary(diff))
		}
	})
}

func shortSummary(diff *lcm.ClusterDiff) string {
	if diff.Empty() {
		return "no differences"
	}
	return summary(diff)
}

func anyDiffers(diffs []*lcm.ClusterDiff) bool {
	return slices.ContainsFunc(diffs, func(diff *lcm.ClusterDiff) bool { return !diff.Empty() })
}
