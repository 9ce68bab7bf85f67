package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterValidateOptions struct {
	inputFlags
	validation, output   string
	against, allowDelete []string
}

func (a *app) clusterValidate() *cobra.Command {
	var o clusterValidateOptions
	cmd := &cobra.Command{
		Use:   "validate FILE|DIR...",
		Short: "Check any manifest against the BOM's CRDs, offline",
		Long: `Check manifests as an API server and Cluster API's webhooks would, without a cluster.
The files and folders count as one manifest, and - is standard input. Values are needed only
where a component overlay changes CRDs.

With --against, a cluster that disappears is a warning, also if it only left a kustomization.`,
		Example: `  # Check what clusterctl printed, and fail on warnings too
  lcm cluster validate cluster.yaml --validate strict

  # A pull request: also judge each change as an update
  lcm cluster validate clusters --against ../main/clusters

  # The same, failing if any cluster but shop/test disappears
  lcm cluster validate clusters --against ../main/clusters --validate strict --allow-delete shop/test

  # A report for a script
  lcm cluster validate - -o json < cluster.yaml`,
		Args: arguments(1, -1),
		RunE: a.action(o.run),
	}
	o.addValues(cmd)
	cmd.Flags().StringArrayVar(&o.against, "against", nil, "the file or folder `OLD` that these manifests replace (repeatable)")
	cmd.Flags().StringSliceVar(&o.allowDelete, "allow-delete", nil,
		"with --against, a cluster that may disappear, as `[NAMESPACE/]NAME` (repeatable)")
	validateFlag(cmd, &o.validation)
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *clusterValidateOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	if len(o.against) == 0 {
		if err := onlyWith(cmd, "--against", "allow-delete"); err != nil {
			return err
		}
	}
	inputs, err := o.values()
	if err != nil {
		return err
	}
	report, err := client.ValidateManifests(cmd.Context(), lcm.ValidateOptions{
		Files: args, Against: o.against, AllowDelete: o.allowDelete, Stdin: cmd.InOrStdin(),
		Values: inputs, Validation: lcm.Validation(o.validation),
	})
	if err != nil {
		return err
	}
	return showReport(cmd, o.output, report)
}
