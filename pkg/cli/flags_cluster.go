package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

// clusterFlags describe a cluster to generate.
type clusterFlags struct {
	inputFlags
	cluster    lcm.ClusterOptions
	validation string
}

func (f *clusterFlags) add(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SetNormalizeFunc(aliasFlags)
	flags.StringVarP(&f.cluster.Infrastructure, "infrastructure", "i", "", "infrastructure provider, as `NAME[:VERSION]`")
	flags.StringVarP(&f.cluster.Plan, "plan", "p", "", "the `PLAN` to render (also --flavor; default: the provider's)")
	flags.StringVarP(&f.cluster.Namespace, "namespace", "n", "",
		"`NAMESPACE` of the cluster (also --target-namespace; default \"default\")")
	flags.StringVar(&f.cluster.KubernetesVersion, "kubernetes-version", "", "Kubernetes `VERSION`")
	flags.StringVar(&f.cluster.TKr, "tkr", "", "Tanzu Kubernetes `RELEASE`, for the plans of a TKG BOM")
	countFlags(cmd, &f.cluster.ControlPlaneMachineCount, &f.cluster.WorkerMachineCount)
	f.inputFlags.add(cmd)
	validateFlag(cmd, &f.validation)
	complete(cmd, "infrastructure", a.completeProviders("infrastructure"))
	complete(cmd, "plan", a.completePlans(&f.cluster.Infrastructure))
	a.completeKeys(cmd, func(ctx context.Context, client *lcm.Client) ([]lcm.Variable, error) {
		options, _ := f.options(nil) // the key that is being typed has no value yet
		options.Values = withoutStdin(options.Values)
		return client.ClusterVariables(ctx, options)
	})
}

func (f *clusterFlags) options(args []string) (options lcm.ClusterOptions, err error) {
	options = f.cluster
	if len(args) > 0 {
		options.Name = args[0]
	}
	options.Overlays, options.Validation = f.overlays, lcm.Validation(f.validation)
	options.Values, err = f.values()
	return options, err
}

func countFlags(cmd *cobra.Command, controlPlane, workers **int) {
	countFlag(cmd, controlPlane, "control-plane-machine-count", "c", "`NUMBER` of control plane machines")
	countFlag(cmd, workers, "worker-machine-count", "w", "`NUMBER` of worker machines")
}

// flagAliases maps the names that clusterctl and tanzu have for lcm's flags to lcm's own.
var flagAliases = map[string]string{
	"flavor":                     "plan",
	"target-namespace":           "namespace",
	"controlplane-machine-count": "control-plane-machine-count",
}

func aliasFlags(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	return pflag.NormalizedName(cmp.Or(flagAliases[name], name))
}
