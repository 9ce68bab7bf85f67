package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type bundleCheckOptions struct {
	inputFlags
	source             lcm.BundleSource
	validation, output string
}

func (a *app) bundleCheck() *cobra.Command {
	var o bundleCheckOptions
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Judge a bundle by the Cluster API contract",
		Long: `Judge a folder, an image or a release by Cluster API's provider contract and clusterctl's
release rules. With example.yaml or given values, every plan is also rendered and validated.
An error is what would break core or clusterctl.`,
		Example: `  lcm bundle check ./acme

  # For CI
  lcm bundle check oci://registry.example/acme/bundle:v1.2.3 -f values.yaml -o junit > report.xml`,
		Args: arguments(1, 1),
		RunE: a.action(o.run),
	}
	o.addValues(cmd)
	identityFlags(cmd, &o.source)
	validateFlag(cmd, &o.validation)
	outputFlag(cmd, &o.output, "junit")
	return cmd
}

func (o *bundleCheckOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	inputs, err := o.values()
	if err != nil {
		return err
	}
	o.source.Source = args[0]
	report, err := client.CheckBundle(cmd.Context(), lcm.CheckOptions{BundleSource: o.source, Values: inputs, Validation: lcm.Validation(o.validation)})
	if err != nil {
		return err
	}
	return showReport(cmd, o.output, report)
}
