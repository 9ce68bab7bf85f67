package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/internal/fileset"
	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bundleInit() *cobra.Command {
	var identity lcm.BundleSource
	var manifests []string
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a small, working bundle to start from",
		Long: `Write a bundle that passes "bundle check": an infrastructure provider, a bootstrap provider with an adapter, or
an overlay bundle, as its name starts. The name defaults to the folder's, and the version to v0.1.0.
With --from, write a bundle that sits on an upstream release, with a schema of its variables.
With --addon, write an overlay bundle that puts a manifest into each cluster.`,
		Example: `  lcm bundle init ./acme --name infrastructure-acme --version v0.1.0

  # On a release from clusterctl's catalogue
  lcm bundle init ./proxmox --from proxmox:v0.7.4

  # An add-on, such as a CNI
  lcm bundle init ./calico --addon calico.yaml --version v3.31.3`,
		Args: arguments(1, 1),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) (err error) {
			var name string
			switch {
			case cmd.Flags().Changed("addon"):
				name, err = initAddon(cmd, client, args[0], identity, manifests)
			case identity.Source != "":
				name, err = client.InitBundleFrom(cmd.Context(), args[0], identity)
			default:
				name, err = client.InitBundle(args[0], identity.Name, identity.Version)
			}
			if err == nil {
				a.console.print(fmt.Sprintf("Wrote %s to %s.", name, args[0]))
			}
			return err
		}),
	}
	identityFlags(cmd, &identity)
	cmd.Flags().StringVar(&identity.Source, "from", "", "the `RELEASE` to sit on: its address, a folder, oci://REF or NAME[:VERSION]")
	cmd.Flags().StringArrayVar(&manifests, "addon", nil, "a `FILE` with the add-on's manifest, or - for standard input; can be repeated")
	cmd.MarkFlagsMutuallyExclusive("from", "addon")
	return cmd
}

func initAddon(cmd *cobra.Command, client *lcm.Client, dir string, identity lcm.BundleSource, files []string) (string, error) {
	var manifests []lcm.File
	for _, file := range files {
		read := fileset.ReadFile
		if file == "-" {
			read = func(name string) ([]byte, error) { return fileset.ReadAll(name, cmd.InOrStdin()) }
		}
		data, err := read(file)
		if err != nil {
			return "", err
		}
		manifests = append(manifests, lcm.File{Name: file, Content: data})
	}
	return client.InitAddon(cmd.Context(), dir, identity.Name, identity.Version, manifests...)
}
