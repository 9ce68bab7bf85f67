package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) kubernetesReleaseList() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the BOM's Kubernetes releases, and the providers that each has values for",
		Example: `  lcm kubernetes-release list --bom bom.yaml`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			releases, err := client.ListKubernetesReleases(cmd.Context())
			if err != nil {
				return err
			}
			return show(cmd, output, releases, func(row func(...string)) {
				if len(releases) == 0 {
					row("The BOM lists no releases, so a cluster may have any version.")
					return
				}
				row("VERSION", "DEFAULT", "PROVIDERS", "APPLIES-TO")
				for _, release := range releases {
					isDefault := ""
					if release.Default {
						isDefault = "yes"
					}
					row(release.Version, isDefault, strings.Join(release.Providers, ","), strings.Join(release.AppliesTo, ","))
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
