package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomCheck() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Check that the BOM's providers work together",
		Long: `Check that every entry resolves, contracts fit core's, requirements hold, no CRD has two owners,
and each overlay bundle runs on the plans that it is for.`,
		Example: `  lcm bom check --bom bom.yaml`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			report, err := client.CheckBOM(cmd.Context())
			if err != nil {
				return err
			}
			return showReport(cmd, output, report)
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
