package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type bundleCheckOptions struct {
	inputFlags
	source             lcm.BundleSource
	validation, output string
	update             bool
}

func (a *app) bundleCheck() *cobra.Command {
	var o bundleCheckOptions
	cmd := &cobra.Command{
		Use:   "check SOURCE",
		Short: "Judge a bundle by the Cluster API contract, and run its tests",
		Long: `Judge a bundle by Cluster API's provider contract and clusterctl's
release rules. With example.yaml or given values, every plan is also rendered and validated.
An overlay bundle is run on the plans of the BOM's providers. Each tests/NAME/values.yaml must
give the manifest in expected.yaml beside it, or the error in error.txt.`,
		Example: `  lcm bundle check ./acme

  # Write expected.yaml or error.txt for each test
  lcm bundle check ./acme --update

  # For CI
  lcm bundle check oci://registry.example/acme/bundle:v1.2.3 -f values.yaml -o junit > report.xml`,
		Args: arguments(1, 1),
		RunE: a.action(o.run),
	}
	o.addValues(cmd)
	cmd.Flags().BoolVar(&o.update, "update", false, "write the results of the bundle's tests")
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
	report, err := client.CheckBundle(cmd.Context(), lcm.CheckOptions{
		BundleSource: o.source, Values: inputs, Validation: lcm.Validation(o.validation), Update: o.update,
	})
	if err != nil {
		return err
	}
	return showReport(cmd, o.output, report)
}
