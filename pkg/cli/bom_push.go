package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomPush() *cobra.Command {
	var options lcm.PushOptions
	cmd := &cobra.Command{
		Use:   "push oci://REF",
		Short: "Publish the BOM's file, and print REF@DIGEST",
		Long: `Publish the BOM's file, with its public keys and the built-in bundles that it names.
It refuses a BOM that fails its check, and to move the tag of a version.`,
		Example: `  lcm bom push oci://registry.example/acme/bom:v3 --bom bom.yaml`,
		Args:    arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			pushed, err := client.PushBOMWith(cmd.Context(), args[0], options)
			return write(cmd, []byte(pushed+"\n"), err)
		}),
	}
	forcePushFlag(cmd, &options)
	return cmd
}
