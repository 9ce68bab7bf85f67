package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundleDocs() *cobra.Command {
	var options lcm.DocsOptions
	var output string
	cmd := &cobra.Command{
		Use:   "docs SOURCE",
		Short: "Print a bundle's plans and variables",
		Long:  `Print a page for the bundle's users, or a JSON Schema with which editors check their files of values.`,
		Example: `  lcm bundle docs ./acme > README.md
  lcm bundle docs ./acme -p prod -o jsonschema > values.schema.json`,
		Args: arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Source, options.JSONSchema = args[0], output == "jsonschema"
			page, err := client.BundleDocs(cmd.Context(), options)
			return write(cmd, page, err)
		}),
	}
	identityFlags(cmd, &options.BundleSource)
	cmd.Flags().StringVarP(&options.Plan, "plan", "p", "", "describe only this `PLAN`")
	choiceFlag(cmd, &output, "output", "o", "output format", "markdown", "jsonschema")
	return cmd
}
