package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterUpgradeOptions struct {
	inputFlags
	upgrade    lcm.UpgradeOptions
	validation string
}

func (a *app) clusterUpgrade() *cobra.Command {
	var o clusterUpgradeOptions
	cmd := &cobra.Command{
		Use:   "upgrade NAME",
		Short: "Move a cluster to the next Kubernetes version",
		Long: `Move the control plane and, once it runs the new version, the workers. Values and overlays go
over those that the cluster was created with, and only what they change reaches the cluster.
A repeated run finishes an interrupted one.`,
		Example: `  lcm cluster upgrade demo --kubernetes-version v1.34.1 --set IMAGE_ID=projects/acme/global/images/v1-34-1

  # A cluster that lcm did not create
  lcm cluster upgrade old --kubernetes-version v1.34.1 --overlay image.yaml`,
		RunE: a.action(o.run),
	}
	refFlags(cmd, &o.upgrade.ClusterRef)
	flags := cmd.Flags()
	flags.StringVar(&o.upgrade.KubernetesVersion, "kubernetes-version", "", "the new Kubernetes `VERSION`")
	flags.StringVarP(&o.upgrade.Infrastructure, "infrastructure", "i", "", "provider `NAME` of a cluster that lcm did not create, if values are given")
	flags.StringVarP(&o.upgrade.Plan, "plan", "p", "", "`PLAN` of such a cluster")
	flags.BoolVar(&o.upgrade.Wait, "wait", false, "also wait until the workers are replaced")
	flags.BoolP("yes", "y", false, "accepted as tanzu takes it; nothing is asked")
	timeoutFlag(cmd, &o.upgrade.Timeout, 30*time.Minute)
	validateFlag(cmd, &o.validation)
	o.add(cmd)
	return cmd
}

func (o *clusterUpgradeOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
	if o.upgrade.KubernetesVersion == "" && len(o.files)+len(o.set)+len(o.setFile)+len(o.overlays) == 0 {
		return usagef("give the new version with --kubernetes-version")
	}
	o.upgrade.Name, o.upgrade.Overlays, o.upgrade.Validation = args[0], o.overlays, lcm.Validation(o.validation)
	if o.upgrade.Values, err = o.values(); err != nil {
		return err
	}
	return client.UpgradeCluster(cmd.Context(), o.upgrade)
}
