package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterUpgradeOptions struct {
	inputFlags
	plan       reviewer
	upgrade    lcm.UpgradeOptions
	validation string
	dryRun     bool
}

func (a *app) clusterUpgrade() *cobra.Command {
	var o clusterUpgradeOptions
	cmd := &cobra.Command{
		Use:   "upgrade NAME",
		Short: "Move a cluster to a new Kubernetes version, new values or a new BOM",
		Long: `Put values and overlays over those that the cluster has stored, and carry the result to the
control plane and then the workers. What others changed on the cluster stays. With no arguments
it takes the BOM's changes, or finishes an interrupted run.

On a terminal it asks before it replaces or deletes machines. Without one and without -y, it goes
ahead with what its arguments cause, and refuses any more, such as what another BOM brings.`,
		Example: `  lcm cluster upgrade demo --kubernetes-version v1.34.1 --set IMAGE_ID=projects/acme/global/images/v1-34-1

  # See what a new BOM would change
  lcm cluster upgrade demo --bom next.yaml --dry-run

  # A cluster that lcm did not create
  lcm cluster upgrade old --kubernetes-version v1.34.1 --overlay image.yaml`,
		RunE: a.action(o.run),
	}
	refFlags(cmd, &o.upgrade.ClusterRef)
	flags := cmd.Flags()
	flags.StringVar(&o.upgrade.KubernetesVersion, "kubernetes-version", "", "the new Kubernetes `VERSION`")
	flags.StringVarP(&o.upgrade.Infrastructure, "infrastructure", "i", "",
		"provider `NAME` of a cluster that lcm did not create, if values are given")
	flags.StringVarP(&o.upgrade.Plan, "plan", "p", "", "`PLAN` of such a cluster, or another plan for one that lcm created")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check everything and print the plan, but change nothing")
	waitFlag(cmd, &o.upgrade.Wait)
	changeFlags(cmd, &o.upgrade.ChangeOptions)
	o.upgrade.Confirm = a.yesFlag(cmd)
	o.plan.add(cmd)
	timeoutFlag(cmd, &o.upgrade.Timeout, clusterTimeout)
	validateFlag(cmd, &o.validation)
	o.add(cmd)
	return cmd
}

func (o *clusterUpgradeOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	o.upgrade.Name, o.upgrade.Overlays, o.upgrade.Validation = args[0], o.overlays, lcm.Validation(o.validation)
	if o.upgrade.Values, err = o.values(); err != nil {
		return err
	}
	if !o.dryRun {
		o.upgrade.Review, o.upgrade.Confirm = o.plan.announce(cmd), ifAttended(cmd, o.upgrade.Confirm)
		err := client.UpgradeCluster(cmd.Context(), o.upgrade)
		return errors.Join(err, o.plan.err)
	}
	diff, err := client.DiffUpgrade(cmd.Context(), o.upgrade)
	if diff != nil {
		err = errors.Join(err, showDiff(cmd, o.plan.output, diff, true))
	}
	return err
}
