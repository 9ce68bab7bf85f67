package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterApplyOptions struct {
	diffFlags
	apply       lcm.ApplyClusterOptions
	maxParallel int
}

func (a *app) clusterApply() *cobra.Command {
	var o clusterApplyOptions
	cmd := &cobra.Command{
		Use:   "apply [NAME]",
		Short: "Make a cluster what the inputs and the BOM give",
		Long: `Create a cluster, or change it to what exactly these inputs give: what they leave out goes.
It asks before it replaces or deletes machines or deletes objects, and refuses to overwrite what
someone else set. A repeated run finishes an interrupted one.`,
		Example: `  lcm cluster apply demo -i gcp -p prod -f values.yaml --wait

  # Drop one value, and keep the other stored inputs
  lcm cluster apply demo --reuse-values --unset NTP_SERVERS -y

  # Take over a cluster that clusterctl made from these values
  lcm cluster apply old -i gcp -f values.yaml --adopt

  # A fleet, two clusters at a time; it waits for each, and stops at a failure
  lcm cluster apply --fleet fleet.yaml -f shared.yaml --max-parallel 2

  # One cluster of a fleet, ahead of the others
  lcm cluster apply --fleet fleet.yaml -f shared.yaml --only shop-test`,
		RunE: a.action(o.run),
	}
	o.add(a, cmd)
	o.apply.Confirm = a.yesFlag(cmd)
	cmd.Flags().IntVar(&o.maxParallel, "max-parallel", 1, "`NUMBER` of a fleet's clusters that change at once")
	waitFlag(cmd, &o.apply.Wait)
	timeoutFlag(cmd, &o.apply.Timeout, clusterTimeout)
	return cmd
}

func (o *clusterApplyOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	if o.apply.DiffOptions, err = o.options(args); err != nil {
		return err
	}
	if o.fleet != "" {
		return o.runFleet(cmd, client)
	}
	if err := onlyWith(cmd, "--fleet", "max-parallel"); err != nil {
		return err
	}
	o.apply.Review = o.review(cmd)
	_, err = client.ApplyCluster(cmd.Context(), o.apply)
	return errors.Join(err, o.err)
}

func (o *clusterApplyOptions) runFleet(cmd *cobra.Command, client *lcm.Client) error {
	if o.maxParallel < 1 {
		return usagef("--max-parallel must be 1 or more")
	}
	options := lcm.ApplyFleetOptions{
		DiffFleetOptions: lcm.DiffFleetOptions{DiffOptions: o.apply.DiffOptions, Fleet: o.fleet, Only: o.only},
		Confirm:          o.apply.Confirm, MaxParallel: o.maxParallel, Timeout: o.apply.Timeout,
	}
	var printErr error
	if o.output == "table" {
		options.Review = func(diffs []*lcm.ClusterDiff) { printErr = showDiffs(cmd, diffs, false) }
	}
	outcomes, err := client.ApplyFleet(cmd.Context(), options)
	// If the whole run was refused, the error says all to a person. A program gets the summary anyway.
	hasBegun := slices.ContainsFunc(outcomes, func(cluster lcm.ClusterOutcome) bool {
		return cluster.Outcome != "not-started" && cluster.Outcome != "refused"
	})
	if outcomes == nil || !hasBegun && o.output == "table" {
		return errors.Join(err, printErr)
	}
	return errors.Join(err, printErr, show(cmd, o.output, outcomes, func(row func(...string)) {
		row("NAMESPACE", "NAME", "OUTCOME", "PLAN")
		for _, outcome := range outcomes {
			row(outcome.Namespace, outcome.Name, outcome.Outcome, shortSummary(outcome.ClusterDiff))
		}
	}))
}
