package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterRollbackOptions struct {
	rollback lcm.RollbackOptions
	plan     reviewer
	dryRun   bool
}

func (a *app) clusterRollback() *cobra.Command {
	var o clusterRollbackOptions
	cmd := &cobra.Command{
		Use:   "rollback NAME [REVISION]",
		Short: "Take a cluster back to an earlier revision",
		Long: `Apply a revision's stored manifest and inputs as a new revision. The default is the last one that finished before
the current one. This needs no BOM and no registry. Machines that were made from that revision stay, and the
Kubernetes version goes back only if no node runs the newer one.`,
		Example: `  lcm cluster rollback demo --wait

  # See what going back to revision 3 would change
  lcm cluster rollback demo 3 --dry-run`,
		RunE: a.action(o.run),
	}
	refFlags(cmd, &o.rollback.ClusterRef)
	cmd.Args = arguments(1, 2)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "check everything and print the plan, but change nothing")
	forceConflictsFlag(cmd, &o.rollback.ForceConflicts)
	cmd.Flags().BoolVar(&o.rollback.Overwrite, "overwrite", false, "change objects that other clusters use")
	o.rollback.Confirm = a.yesFlag(cmd)
	o.plan.add(cmd)
	waitFlag(cmd, &o.rollback.Wait)
	timeoutFlag(cmd, &o.rollback.Timeout, clusterTimeout)
	return cmd
}

func (o *clusterRollbackOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	o.rollback.Name = args[0]
	if len(args) > 1 {
		if o.rollback.Revision, err = parseRevision(args[1]); err != nil {
			return err
		}
	}
	if !o.dryRun {
		o.rollback.Review = o.plan.review(cmd)
		_, err := client.RollbackCluster(cmd.Context(), o.rollback)
		return errors.Join(err, o.plan.err)
	}
	diff, err := client.DiffRollback(cmd.Context(), o.rollback)
	if diff != nil {
		err = errors.Join(err, showDiff(cmd, o.plan.output, diff, true))
	}
	return err
}
