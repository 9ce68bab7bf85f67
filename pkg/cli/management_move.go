package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type managementMoveOptions struct {
	providerInputFlags
	move   lcm.MoveOptions
	output string
}

func (a *app) managementMove() *cobra.Command {
	var o managementMoveOptions
	cmd := &cobra.Command{
		Use:   "move",
		Short: "Move clusters to another management cluster",
		Long: `Move the clusters of a namespace, or of all, with everything that lcm stored or applied for them.
The target first gets the providers that it lacks, with the values and overlays that they have here.
No machine is replaced, and a repeated run finishes an interrupted one.`,
		Example: `  lcm management-cluster move -n team --to-kubeconfig new.kubeconfig --dry-run
  lcm management-cluster move -A --to-kubeconfig new.kubeconfig`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	targetFlags(cmd, &o.move.Target)
	flags := cmd.Flags()
	flags.StringVar(&o.move.To.Kubeconfig, "to-kubeconfig", "", "kubeconfig `FILE` of the target")
	flags.StringVar(&o.move.To.Context, "to-kubeconfig-context", "", "`CONTEXT` of the target")
	flags.StringVarP(&o.move.Namespace, "namespace", "n", "", "`NAMESPACE` of the clusters (default: the context's)")
	flags.BoolVarP(&o.move.AllNamespaces, "all-namespaces", "A", false, "move the clusters of all namespaces")
	flags.BoolVar(&o.move.DryRun, "dry-run", false, "check everything and list the objects, but change nothing")
	timeoutFlag(cmd, &o.move.Timeout, 10*time.Minute)
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *managementMoveOptions) run(cmd *cobra.Command, client *lcm.Client, _ []string) (err error) {
	if o.move.To == (lcm.Target{}) {
		return usagef("name the target with --to-kubeconfig or --to-kubeconfig-context")
	}
	o.move.To.Kubeconfig = cmp.Or(o.move.To.Kubeconfig, o.move.Kubeconfig)
	if o.move.ProviderInputs, err = o.options(); err != nil {
		return err
	}
	objects, err := client.MoveClusters(cmd.Context(), o.move)
	if err != nil {
		return err
	}
	return showMoved(cmd, o.output, objects, o.move.DryRun)
}

// showMoved lists the clusters or, with all, every object. A program always gets every object.
func showMoved(cmd *cobra.Command, output string, objects []lcm.MovedObject, all bool) error {
	return show(cmd, output, objects, func(row func(...string)) {
		row("KIND", "NAMESPACE", "NAME")
		for _, object := range objects {
			name := object.Name
			if object.Stays {
				name += " (also stays)"
			}
			if all || object.Kind == "Cluster" {
				row(object.Kind, cmp.Or(object.Namespace, "-"), name)
			}
		}
	})
}

// providerInputFlags are for the providers that one management cluster gets from another.
type providerInputFlags struct {
	inputFlags
	validation string
	confirm    lcm.Confirm
}

func (f *providerInputFlags) add(a *app, cmd *cobra.Command) {
	f.inputFlags.add(cmd)
	validateFlag(cmd, &f.validation)
	f.confirm = a.yesFlag(cmd)
}

func (f *providerInputFlags) options() (inputs lcm.ProviderInputs, err error) {
	inputs = lcm.ProviderInputs{Overlays: f.overlays, Validation: lcm.Validation(f.validation), Confirm: f.confirm}
	inputs.Values, err = f.values()
	// A variable that happens to be exported must not replace what the provider has now.
	inputs.Values.Env = nil
	return inputs, err
}
