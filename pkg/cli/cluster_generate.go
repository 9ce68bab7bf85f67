package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterGenerateOptions struct {
	clusterFlags
	listVariables bool
	expand        bool
	output        string
	fleet         lcm.FleetOptions
}

func (a *app) clusterGenerate() *cobra.Command {
	var o clusterGenerateOptions
	cmd := &cobra.Command{
		Use:   "generate [NAME]",
		Short: "Print a cluster's manifest",
		Long: `Print a cluster's manifest, checked against the CRDs of the BOM's providers.
No cluster is contacted, and the same inputs give the same bytes.

Values come from flags, then the environment, then -f files, then the plan's defaults.`,
		Example: `  # A development cluster
  lcm cluster generate demo -i docker

  # See what a plan takes, then give it values and an overlay
  lcm cluster generate demo -i gcp -p prod --list-variables
  lcm cluster generate demo -i gcp -p prod -f values.yaml --overlay labels.yaml

  # A file for each document of values in fleet.yaml
  lcm cluster generate --fleet fleet.yaml --output-dir clusters -f shared.yaml`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	listVariablesFlags(cmd, &o.listVariables, &o.output)
	cmd.Flags().StringVar(&o.fleet.Fleet, "fleet", "", "`FILE` with a document of values for each cluster, which go over all others")
	cmd.Flags().StringVar(&o.fleet.OutputDir, "output-dir", "", "write NAMESPACE/NAME.yaml in this `DIR`, and list the files")
	cmd.Flags().BoolVar(&o.expand, "expand", false, "print the objects that Cluster API would make from the cluster's ClusterClass")
	cmd.MarkFlagsMutuallyExclusive("list-variables", "expand", "fleet")
	cmd.MarkFlagsMutuallyExclusive("list-variables", "expand", "output-dir")
	return cmd
}

func (o *clusterGenerateOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	options, err := o.options(args)
	if err != nil {
		return err
	}
	if o.listVariables {
		variables, err := client.ClusterVariables(cmd.Context(), options)
		return showVariables(cmd, o.output, variables, err)
	}
	if o.fleet.ClusterOptions = options; o.fleet.Fleet != "" || o.fleet.OutputDir != "" {
		return o.runFleet(cmd, client)
	}
	if o.output == "json" {
		return usagef("a manifest is YAML; -o json goes with --list-variables")
	}
	generate := client.GenerateCluster
	if o.expand {
		generate = client.ExpandCluster
	}
	manifest, err := generate(cmd.Context(), options)
	return write(cmd, manifest, err)
}

func (o *clusterGenerateOptions) runFleet(cmd *cobra.Command, client *lcm.Client) error {
	if o.fleet.OutputDir == "" {
		return usagef("--fleet needs --output-dir")
	}
	if o.fleet.Fleet != "" && o.fleet.Name != "" {
		return usagef("--fleet takes the names from its file; leave NAME out")
	}
	files, err := client.GenerateFleet(cmd.Context(), o.fleet)
	if err != nil {
		return err
	}
	return show(cmd, o.output, files, func(row func(...string)) {
		row("NAMESPACE", "NAME", "FILE", "STATE")
		for _, file := range files {
			state := "unchanged"
			if file.Changed {
				state = "written"
			}
			row(file.Namespace, file.Name, file.Path, state)
		}
	})
}

func listVariablesFlags(cmd *cobra.Command, list *bool, output *string) {
	cmd.Flags().BoolVar(list, "list-variables", false, "list the variables instead, in the format of -o")
	outputFlag(cmd, output)
}

func showVariables(cmd *cobra.Command, format string, variables []lcm.Variable, err error) error {
	if err != nil {
		return err
	}
	return show(cmd, format, variables, func(row func(...string)) {
		row("NAME", "TYPE", "DEFAULT", "SOURCE", "DESCRIPTION")
		for _, variable := range variables {
			if variable.Required {
				variable.Default = "(required)"
			}
			row(variable.Name, variable.Type, cmp.Or(variable.Default, `""`), cmp.Or(variable.Source, "missing"), variable.Description)
		}
	})
}
