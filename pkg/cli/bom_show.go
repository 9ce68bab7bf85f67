package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomShow() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show the BOM with its includes resolved, and each entry's origin",
		Example: `  lcm bom show --bom bom.yaml -o yaml`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			bom, err := client.ShowBOM(cmd.Context())
			if err != nil {
				return err
			}
			return show(cmd, output, bom, func(row func(...string)) {
				row("NAME", "VERSION", "SOURCE", "DIGEST", "ORIGIN")
				for _, entry := range bom.Providers {
					row(entry.Name, entry.Version, entry.Source, short(entry.Digest), entry.Origin)
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
