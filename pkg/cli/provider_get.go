package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerGet() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:               "get NAME",
		Short:             "Show a provider's version, contract and plans",
		Example:           `  lcm provider get docker`,
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeProviders(""),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			p, err := client.GetProvider(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return show(cmd, output, p, func(row func(...string)) {
				for _, field := range [][2]string{
					{"Name", p.Name}, {"Type", p.Type}, {"Version", p.Version}, {"Description", p.Description}, {"Source", p.Source},
					{"Digest", p.Digest}, {"Base", p.Base}, {"Contract", p.Contract}, {"Plans", strings.Join(p.Plans, ", ")}, {"Default plan", p.DefaultPlan},
				} {
					if field[1] != "" {
						row(field[0]+":", field[1])
					}
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
