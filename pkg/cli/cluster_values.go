package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterValues() *cobra.Command {
	var options lcm.ValuesOptions
	var output string
	cmd := &cobra.Command{
		Use:   "values NAME",
		Short: "Print the inputs that a cluster has stored",
		Long:  "Print a cluster's values as a file that -f takes. Comments name its bundles, its overlays and its secret values.",
		Example: `  lcm cluster values demo

  # A file from which to apply the cluster
  lcm cluster values demo --show-secrets > values.yaml`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name = args[0]
			inputs, err := client.ClusterValues(cmd.Context(), options)
			if err != nil {
				return err
			}
			if output == "json" {
				return show(cmd, output, inputs, nil)
			}
			return write(cmd, inputs.ValuesFile(), nil)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	cmd.Flags().BoolVar(&options.ShowSecrets, "show-secrets", false, "also print the secret values")
	revisionFlag(cmd, &options.Revision, "print the inputs of the revision with that `NUMBER` (default: the current one)")
	choiceFlag(cmd, &output, "output", "o", "output format", "yaml", "json")
	return cmd
}
