package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomImport() *cobra.Command {
	return &cobra.Command{
		Use:   "import TKG-BOM DIR",
		Short: "Split Tanzu's providers image into bundles and a BOM",
		Long: `Write a bundle for each provider of a TKG BOM, the bundle that they share, and a BOM, whose
path it prints. Your own overlays in the TKG folder are kept.`,
		Example: `  lcm bom import ~/.config/tanzu/tkg/bom/tkg-bom-v2.1.1.yaml tkg
  lcm bundle push tkg/infrastructure-vsphere oci://registry.example/tkg/vsphere`,
		Args: arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			tkgBOM, dir := args[0], args[1]
			err := client.ImportBOM(cmd.Context(), tkgBOM, dir)
			return write(cmd, []byte(filepath.Join(dir, "bom.yaml")+"\n"), err)
		}),
	}
}
