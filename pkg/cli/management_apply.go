package cli

import (
	"cmp"
	"path"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type managementApplyOptions struct {
	selectionFlags
	apply  lcm.ApplyOptions
	wait   bool
	output string
}

func (a *app) managementApply() *cobra.Command {
	var o managementApplyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Install or upgrade providers to the BOM's versions",
		Long: `Bring cert-manager, core, kubeadm and the selected providers of an existing Kubernetes cluster
to the BOM's versions. Everything is checked before the first change. The cluster keeps the
values and overlays for later applies, and a repeated run finishes an interrupted one.`,
		Example: `  lcm management-cluster apply -i gcp -i vsphere -f credentials.yaml

  # See what a new BOM would change
  lcm management-cluster apply -i gcp --bom next.yaml --dry-run`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	targetFlags(cmd, &o.apply.Target)
	cmd.Flags().BoolVar(&o.apply.DryRun, "dry-run", false, "check everything and print the plan, but change nothing")
	cmd.Flags().BoolVar(&o.wait, "wait", true, "wait until the controllers are ready")
	cmd.Flags().BoolVar(&o.apply.Reset, "reset", false, "forget the values and overlays that the cluster keeps for the selected providers")
	timeoutFlag(cmd, &o.apply.Timeout, 10*time.Minute)
	o.apply.Confirm = a.yesFlag(cmd)
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *managementApplyOptions) run(cmd *cobra.Command, client *lcm.Client, _ []string) (err error) {
	if o.apply.ManagementOptions, err = o.options(); err != nil {
		return err
	}
	o.apply.NoWait = !o.wait
	changes, err := client.ApplyManagementCluster(cmd.Context(), o.apply)
	if err != nil {
		return err
	}
	return show(cmd, o.output, changes, func(row func(...string)) {
		row("PROVIDER", "ACTION", "FROM", "TO")
		for _, change := range changes {
			row(change.Name, change.Action, cmp.Or(change.From, "-"), change.To)
			if !o.apply.DryRun || change.From == "" {
				continue
			}
			for _, object := range change.Objects {
				row("", object.Action, "", object.Kind+" "+path.Join(object.Namespace, object.Name))
			}
			for _, line := range change.Drift {
				row("", "confirm", "", line)
			}
		}
	})
}
