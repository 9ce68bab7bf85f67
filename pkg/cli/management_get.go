package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) managementGet() *cobra.Command {
	var target lcm.Target
	var output string
	cmd := &cobra.Command{
		Use:     "get",
		Short:   "Show the installed providers against the BOM, with their health",
		Example: `  lcm management-cluster get --context management`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			providers, err := client.GetManagementCluster(cmd.Context(), target)
			if err != nil {
				return err
			}
			if len(providers) == 0 {
				a.console.print("No provider is installed; run `lcm management-cluster apply`.")
			}
			return show(cmd, output, providers, func(row func(...string)) {
				row("NAME", "NAMESPACE", "INSTALLED", "BOM", "HEALTH")
				for _, p := range providers {
					installed, health := cmp.Or(p.Version, "external"), cmp.Or(p.Message, "healthy")
					row(p.Name, cmp.Or(p.Namespace, "-"), installed, cmp.Or(p.BOMVersion, "-"), health)
				}
			})
		}),
	}
	targetFlags(cmd, &target)
	outputFlag(cmd, &output)
	return cmd
}
