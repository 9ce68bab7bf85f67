package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomPush() *cobra.Command {
	return &cobra.Command{
		Use:     "push oci://REF",
		Short:   "Publish the BOM's file, and print REF@DIGEST",
		Example: `  lcm bom push oci://registry.example/acme/bom:v3 --bom bom.yaml`,
		Args:    arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			pushed, err := client.PushBOM(cmd.Context(), args[0])
			return write(cmd, []byte(pushed+"\n"), err)
		}),
	}
}
