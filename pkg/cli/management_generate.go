package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type managementGenerateOptions struct {
	selectionFlags
	listVariables  bool
	output, format string
}

func (a *app) managementGenerate() *cobra.Command {
	var o managementGenerateOptions
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Print the CRDs and controllers of a management cluster",
		Long: `Print the merged CRDs and controllers of cert-manager, core, kubeadm and the selected
providers, with clusterctl's labels and inventory, in an order that can be applied.`,
		Example: `  # Two infrastructure providers side by side
  lcm management-cluster generate -i gcp -i vsphere -f credentials.yaml

  # For the Cluster API operator, under Flux or Argo CD
  lcm management-cluster generate -i gcp -f credentials.yaml --format operator`,
		Args:              arguments(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	choiceFlag(cmd, &o.format, "format", "", "plain objects, or resources of the Cluster API operator", "manifest", "operator")
	listVariablesFlags(cmd, &o.listVariables, &o.output)
	return cmd
}

func (o *managementGenerateOptions) run(cmd *cobra.Command, client *lcm.Client, _ []string) error {
	options, err := o.options()
	if err != nil {
		return err
	}
	if o.listVariables {
		variables, err := client.ManagementVariables(cmd.Context(), options)
		return showVariables(cmd, o.output, variables, err)
	}
	if o.output == "json" || o.output == starterFormat {
		return listingOnly(o.output)
	}
	generate := client.GenerateManagementCluster
	if o.format == "operator" {
		generate = client.GenerateOperatorResources
	}
	manifest, err := generate(cmd.Context(), options)
	return write(cmd, manifest, err)
}
