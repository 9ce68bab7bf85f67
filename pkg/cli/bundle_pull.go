package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundlePull() *cobra.Command {
	return &cobra.Command{
		Use:     "pull oci://REF DIR",
		Short:   "Write a bundle's files to a new or empty folder",
		Example: `  lcm bundle pull oci://registry.example/acme/bundle:v1.2.3 ./acme`,
		Args:    arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			return client.PullBundle(cmd.Context(), args[0], args[1])
		}),
	}
}
