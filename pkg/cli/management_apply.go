package cli

import (
	"cmp"
	"path"
	"slices"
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
values and overlays for later applies, and a repeated run finishes an interrupted one.

A field that someone else has changed is refused, and so is a bundle that is older than the one in use.
A controller is restarted when a Secret or a ConfigMap that it reads changes.`,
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
	forceConflictsFlag(cmd, &o.apply.ForceConflicts)
	allowDowngradeFlag(cmd, &o.apply.AllowDowngrade)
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
	hasConflicts := slices.ContainsFunc(changes, func(change lcm.ProviderChange) bool { return len(change.Conflicts) > 0 })
	// The error names the conflicts for a person. A program gets them in the plan.
	showsRefusal := hasConflicts && !o.apply.ForceConflicts && (o.output == "json" || o.output == "yaml")
	if err != nil && !showsRefusal {
		return err
	}
	showErr := show(cmd, o.output, changes, func(row func(...string)) {
		row("PROVIDER", "ACTION", "FROM", "TO")
		for _, change := range changes {
			row(change.Name, change.Action, cmp.Or(change.From, "-"), change.To)
			o.showDetails(row, change)
		}
	})
	return cmp.Or(err, showErr)
}

// showDetails lists what a change deletes, restarts and overwrites, and in a dry run all that changes in an installed provider.
func (o *managementApplyOptions) showDetails(row func(...string), change lcm.ProviderChange) {
	for _, object := range change.Objects {
		switch name := object.Kind + " " + path.Join(object.Namespace, object.Name); {
		case object.Action == "restart":
			row("", object.Action, "", name+", which reads "+object.Reads)
		case object.Action == "prune", object.Action == "replace", o.apply.DryRun && change.From != "":
			row("", object.Action, "", name)
		}
	}
	if o.apply.DryRun {
		for _, line := range change.Drift {
			row("", "confirm", "", line)
		}
	}
	for _, line := range change.Conflicts {
		row("", "conflict", "", line)
	}
}
