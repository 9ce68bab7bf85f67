package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundleInit() *cobra.Command {
	var identity lcm.BundleSource
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a small, working bundle to start from",
		Long: `Write an infrastructure bundle that passes "bundle check", or for a name that starts with
overlay- an overlay bundle. The name defaults to the folder's, and the version to v0.1.0.`,
		Example: `  lcm bundle init ./acme --name infrastructure-acme --version v0.1.0`,
		Args:    arguments(1, 1),
		RunE: a.action(func(_ *cobra.Command, client *lcm.Client, args []string) error {
			name, err := client.InitBundle(args[0], identity.Name, identity.Version)
			if err == nil {
				a.console.print(fmt.Sprintf("Wrote %s to %s.", name, args[0]))
			}
			return err
		}),
	}
	identityFlags(cmd, &identity)
	return cmd
}
