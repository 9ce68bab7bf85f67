package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterKubeconfig() *cobra.Command {
	var ref lcm.ClusterRef
	var file string
	cmd := &cobra.Command{
		Use:     "get NAME",
		Short:   "Print the kubeconfig of a cluster's administrator",
		Example: `  lcm cluster kubeconfig get demo --export-file demo.kubeconfig`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			if file != "" {
				return client.ExportKubeconfig(cmd.Context(), ref, file)
			}
			kubeconfig, err := client.GetKubeconfig(cmd.Context(), ref)
			return write(cmd, kubeconfig, err)
		}),
	}
	refFlags(cmd, &ref)
	cmd.Flags().StringVar(&file, "export-file", "", "merge it into this `FILE`, which only you may then read")
	cmd.Flags().Bool("admin", true, "accepted as tanzu takes it; there is no other kubeconfig")
	return group("kubeconfig", "Get access to a cluster", cmd)
}
