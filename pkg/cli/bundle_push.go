package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundlePush() *cobra.Command {
	var source lcm.BundleSource
	var options lcm.PushOptions
	cmd := &cobra.Command{
		Use:   "push SOURCE oci://REF",
		Short: "Publish a bundle, and print REF@DIGEST",
		Long: `Publish a folder, a release or another artifact as an OCI artifact, with its base folded in.
The same files always give the same digest. A REF without a tag gets the version.
It refuses a bundle that fails its check, and to move the tag of a version.`,
		Example: `  # A folder with a provider.yaml
  lcm bundle push ./acme oci://registry.example/acme/bundle

  # An unchanged clusterctl release
  lcm bundle push ./release oci://registry.example/acme/bundle --name infrastructure-acme --version v1.2.3`,
		Args: arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			source.Source = args[0]
			pushed, err := client.PushBundleWith(cmd.Context(), source, args[1], options)
			return write(cmd, []byte(pushed+"\n"), err)
		}),
	}
	identityFlags(cmd, &source)
	forcePushFlag(cmd, &options)
	return cmd
}

func forcePushFlag(cmd *cobra.Command, options *lcm.PushOptions) {
	cmd.Flags().BoolVar(&options.Force, "force", false, "publish it even if it fails its check, or if the tag of a version moves")
}
