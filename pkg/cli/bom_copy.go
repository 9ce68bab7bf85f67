package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomCopy() *cobra.Command {
	var given inputFlags
	var options lcm.CopyOptions
	cmd := &cobra.Command{
		Use:   "copy DEST",
		Short: "Carry the BOM and all that it names to a registry or a file",
		Long: `Carry the BOM with its includes, bundles, bases, keys and signatures to oci://REF or FILE.tar,
which then works as --bom. Run the command again to take up an interrupted copy.`,
		Example: `  # Across an air gap
  lcm bom copy acme.tar --bom bom.yaml --images
  lcm bom copy oci://inside.example/acme/bom:v3 --bom acme.tar

  # A month later, only what is new
  lcm bom copy february.tar --bom bom.yaml --images --since acme.tar`,
		Args: arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
			if len(options.KubernetesVersions) > 0 && !options.Images {
				return usagef("--kubernetes-version goes with --images")
			}
			options.Destination = args[0]
			if options.Values, err = given.values(); err != nil {
				return err
			}
			copied, err := client.CopyBOM(cmd.Context(), options)
			return write(cmd, []byte(copied+"\n"), err)
		}),
	}
	cmd.Flags().BoolVar(&options.Images, "images", false, "also carry the container images that \"bom images\" lists")
	cmd.Flags().StringSliceVar(&options.Platforms, "platform", nil,
		"carry container images only for these `PLATFORMS`, such as linux/amd64")
	cmd.Flags().StringVar(&options.Since, "since", "", "leave out of the file the layers that this earlier `COPY` has")
	given.addValues(cmd)
	versionsFlag(cmd, &options.KubernetesVersions)
	return cmd
}
