package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type bundleTestOptions struct {
	inputFlags
	test            lcm.TestOptions
	provision, wait bool
	state, output   string
}

func (a *app) bundleTest() *cobra.Command {
	var o bundleTestOptions
	cmd := &cobra.Command{
		Use:   "test SOURCE",
		Short: "Test a bundle on a real cluster",
		Long: `Install the provider, ask the API server whether core may manage its kinds, and have it try
every plan. The provider stays installed, so use a cluster that you can throw away.

Values are for the components and the plans. An --overlay changes the components.`,
		Example: `  lcm bundle test ./acme --kubeconfig kind.kubeconfig -f values.yaml

  # Also create a cluster, wait for it and delete it
  lcm bundle test ./acme --kubeconfig kind.kubeconfig -f values.yaml --provision`,
		Args: arguments(1, 1),
		RunE: a.action(o.run),
	}
	o.add(cmd)
	identityFlags(cmd, &o.test.BundleSource)
	targetFlags(cmd, &o.test.Target)
	cmd.Flags().BoolVar(&o.provision, "provision", false, "create a cluster, wait for it and delete it")
	cmd.Flags().StringVarP(&o.test.Plan, "plan", "p", "", "the `PLAN` to provision (default: the provider's)")
	cmd.Flags().BoolVar(&o.wait, "wait", true, "wait until the controllers are ready")
	forceConflictsFlag(cmd, &o.test.ForceConflicts)
	allowDowngradeFlag(cmd, &o.test.AllowDowngrade)
	stateFlag(cmd, &o.state)
	timeoutFlag(cmd, &o.test.Timeout, clusterTimeout)
	outputFlag(cmd, &o.output, "junit")
	o.test.Confirm = a.yesFlag(cmd)
	return cmd
}

func (o *bundleTestOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	if o.test.Values, err = o.values(); err != nil {
		return err
	}
	o.test.Source, o.test.Overlays, o.test.NoWait = args[0], o.overlays, !o.wait
	if o.provision {
		o.test.Provision = lcm.ClusterState(o.state)
	} else if err := onlyWith(cmd, "--provision", "wait-for", "plan"); err != nil {
		return err
	}
	report, err := client.TestBundle(cmd.Context(), o.test)
	if err != nil {
		return err
	}
	return showReport(cmd, o.output, report)
}
