package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) providerAdd() *cobra.Command {
	var options lcm.AddOptions
	var signers signerFlags
	cmd := &cobra.Command{
		Use:   "add SOURCE",
		Short: "Add a provider to the BOM, pinned",
		Long: `Add a provider to the --bom file, or else to your own BOM, which includes the built-in one.
SOURCE is oci://REF, a release's URL, a folder, or NAME[:VERSION] from clusterctl's catalogue.
An entry of the same name is replaced.`,
		Example: `  lcm provider add infrastructure-hetzner:v1.1.8
  lcm provider add oci://registry.example/acme/bundle:v1.2.3 --bom bom.yaml`,
		Args: arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			verify, err := signers.verify()
			if err != nil {
				return err
			}
			options.Source, options.Verify = args[0], verify
			// Every release of lcm reads this field.
			if verify != nil && len(verify.Keys) == 1 && len(verify.Identities) == 0 {
				options.PublicKey, options.Verify = verify.Keys[0], nil
			}
			added, err := client.AddProvider(cmd.Context(), options)
			if err == nil {
				a.console.print(fmt.Sprintf("Added %s %s to %s.", added.Name, added.Version, added.Origin))
			}
			return err
		}),
	}
	identityFlags(cmd, &options.BundleSource)
	cmd.Flags().StringVar(&options.Base, "base", "", "put the bundle on this `SOURCE` instead of its own base")
	cmd.Flags().StringVar(&options.Components, "components", "", "the components `FILE`, where the bundle has several")
	signers.add(cmd)
	return cmd
}
