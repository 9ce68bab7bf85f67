package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterGenerateOptions struct {
	clusterFlags
	listVariables           bool
	expand                  bool
	output, layout, secrets string
	fleet                   lcm.FleetOptions
}

func (a *app) clusterGenerate() *cobra.Command {
	var o clusterGenerateOptions
	cmd := &cobra.Command{
		Use:   "generate [NAME]",
		Short: "Print a cluster's manifest",
		Long: `Print a cluster's manifest, checked against the CRDs of the BOM's providers.
No cluster is contacted, and the same inputs give the same bytes.

Values come from flags, then the environment, then files, then the BOM, then the plan's defaults.`,
		Example: `  # A development cluster
  lcm cluster generate demo -i docker

  # Write a file of the values that a plan takes, fill it in, and generate with it and an overlay
  lcm cluster generate demo -i aws --list-variables -o values > values.yaml
  lcm cluster generate demo -i aws -f values.yaml --overlay labels.yaml

  # A bundle's folder, or a lone template, that the BOM lacks
  lcm cluster generate demo -i ./acme
  lcm cluster generate demo --from cluster-template.yaml --env-file .envrc

  # A file for each document of values in fleet.yaml
  lcm cluster generate --fleet fleet.yaml --output-dir clusters -f shared.yaml

  # A folder for Flux or Argo CD
  lcm cluster generate --fleet fleet.yaml --output-dir clusters --layout gitops --secrets sops --prune`,
		Args:              arguments(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.action(o.run),
	}
	o.add(a, cmd)
	cmd.Flag("infrastructure").Usage += ", or a bundle's folder as ./DIR"
	cmd.Flags().StringVar(&o.cluster.From, "from", "", "render this template `FILE`, or - for standard input, in the place of a plan")
	cmd.MarkFlagsMutuallyExclusive("from", "plan")
	listVariablesFlags(cmd, &o.listVariables, &o.output)
	fleetFlags(cmd, &o.fleet.Fleet, &o.fleet.Only)
	cmd.Flags().BoolVar(&o.fleet.HashTemplates, "hash-templates", false,
		"end each template's name in a hash of its content, so that a change replaces machines")
	choiceFlag(cmd, &o.layout, "layout", "", "gitops: hashed templates, shared objects once, Namespaces and kustomization files",
		"plain", "gitops")
	choiceFlag(cmd, &o.secrets, "secrets", "", "separate: write Secrets to *.secrets.yaml; sops: encrypt those too; omit: leave them out",
		string(lcm.SecretsInline), string(lcm.SecretsSeparate), string(lcm.SecretsSOPS), string(lcm.SecretsOmit))
	// Unless they are given, a folder's own settings hold.
	o.layout, o.secrets, cmd.Flag("layout").DefValue, cmd.Flag("secrets").DefValue = "", "", "", ""
	cmd.Flags().BoolVar(&o.fleet.Check, "check", false, "write nothing, and exit with 3 if the folder differs")
	cmd.Flags().BoolVar(&o.fleet.Prune, "prune", false, "delete the files of the clusters that have left the fleet")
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
	if o.fleet.Fleet == "" {
		if err := onlyWith(cmd, "--fleet", "only"); err != nil {
			return err
		}
	}
	if o.listVariables {
		variables, err := client.ClusterVariables(cmd.Context(), options)
		return showVariables(cmd, o.output, variables, err)
	}
	if o.output == starterFormat {
		return listingOnly(o.output)
	}
	o.fleet.ClusterOptions = options
	if o.fleet.Fleet != "" || o.fleet.OutputDir != "" {
		return o.runFleet(cmd, client)
	}
	if o.output == "json" {
		return listingOnly(o.output)
	}
	if o.secrets == string(lcm.SecretsSeparate) || o.secrets == string(lcm.SecretsSOPS) {
		return usagef("--secrets %s goes with --output-dir", o.secrets)
	}
	if err := onlyWith(cmd, "--output-dir", "layout", "check", "prune"); err != nil {
		return err
	}
	manifest, err := client.GenerateManifest(cmd.Context(), lcm.ManifestOptions{
		ClusterOptions: options, Expand: o.expand, HashTemplates: o.fleet.HashTemplates, OmitSecrets: o.secrets == string(lcm.SecretsOmit),
	})
	return write(cmd, manifest, err)
}

func (o *clusterGenerateOptions) runFleet(cmd *cobra.Command, client *lcm.Client) error {
	if o.fleet.OutputDir == "" {
		return usagef("--fleet needs --output-dir")
	}
	if o.fleet.Fleet != "" && o.fleet.Name != "" {
		return errFleetName
	}
	if o.fleet.Fleet == "" && o.fleet.Prune {
		return usagef("--prune goes with --fleet, since it deletes the clusters that have left that fleet")
	}
	if len(o.fleet.Only) > 0 && o.fleet.Prune {
		return usagef("--prune needs the whole fleet; leave --only out")
	}
	o.fleet.GitOps, o.fleet.Plain, o.fleet.Secrets = o.layout == "gitops", o.layout == "plain", lcm.Secrets(o.secrets)
	files, err := client.GenerateFleet(cmd.Context(), o.fleet)
	if err != nil {
		return err
	}
	err = show(cmd, o.output, files, func(row func(...string)) {
		row("NAMESPACE", "NAME", "FILE", "STATE")
		for _, file := range files {
			row(cmp.Or(file.Namespace, "-"), cmp.Or(file.Name, "-"), file.Path, fileState(file, o.fleet.Check))
		}
	})
	differs := slices.ContainsFunc(files, func(file lcm.ClusterFile) bool { return file.Changed })
	if err == nil && o.fleet.Check && differs {
		return errDiffers
	}
	return err
}

func fileState(file lcm.ClusterFile, check bool) string {
	switch {
	case !file.Changed:
		return "unchanged"
	case check && file.Removed:
		return "stale"
	case check:
		return "differs"
	case file.Removed:
		return "deleted"
	}
	return "written"
}
