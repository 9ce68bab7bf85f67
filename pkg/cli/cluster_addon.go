package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterAddon() *cobra.Command {
	return group("addon", "List a cluster's add-ons", a.addonList())
}

func (a *app) addonList() *cobra.Command {
	var ref lcm.ClusterRef
	var output string
	cmd := &cobra.Command{
		Use:     "list CLUSTER",
		Short:   "List a cluster's add-ons, with their versions and states",
		Example: `  lcm cluster addon list demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			addons, err := client.ListAddons(cmd.Context(), ref)
			if err != nil {
				return err
			}
			return show(cmd, output, addons, func(row func(...string)) {
				row("NAME", "VERSION", "KIND", "STATE", "REASON")
				for _, addon := range addons {
					row(addon.Name, cmp.Or(addon.Version, "-"), addon.Kind, addon.State, cmp.Or(addon.Reason, "-"))
				}
			})
		}),
	}
	refFlags(cmd, &ref)
	outputFlag(cmd, &output)
	return cmd
}
