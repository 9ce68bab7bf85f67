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
				field := func(name, value string) {
					if value != "" {
						row(name+":", value)
					}
				}
				field("Name", p.Name)
				field("Type", p.Type)
				field("Version", p.Version)
				field("Description", p.Description)
				field("Homepage", p.Homepage)
				field("Source code", p.SourceCode)
				field("Licence", p.License)
				field("Source", p.Source)
				field("Digest", p.Digest)
				field("Base", p.Base)
				field("Contract", p.Contract)
				field("Plans", strings.Join(p.Plans, ", "))
				field("Default plan", p.DefaultPlan)
				for _, plan := range p.Plans {
					field("Plan "+plan, p.PlanDescriptions[plan])
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
