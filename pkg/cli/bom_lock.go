package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomLock() *cobra.Command {
	var options lcm.LockOptions
	var output string
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Pin every bundle, base and include",
		Long: `Write digests into the --bom file, or else into your own BOM, and list the entries that changed.
Built-in bundles are pinned too, and an included entry that lacks a pin gets one in the file.`,
		Example: `  lcm bom lock --bom bom.yaml

  # Move the pins to what the tags name now
  lcm bom lock --bom bom.yaml --update`,
		Args: arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			changed, err := client.LockBOM(cmd.Context(), options)
			return showSucceeded(cmd, output, changed, err)
		}),
	}
	cmd.Flags().BoolVar(&options.Update, "update", false, "also move the pins that the file has")
	cmd.Flags().BoolVar(&options.Images, "images", false, "also pin the container images that \"bom images\" lists")
	outputFlag(cmd, &output)
	return cmd
}
