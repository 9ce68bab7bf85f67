package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomImages() *cobra.Command {
	var given inputFlags
	var output string
	var versions []string
	cmd := &cobra.Command{
		Use:   "images",
		Short: "List the container images of the BOM's providers",
		Long: `List the container images of controllers, and those in arguments, templates and the manifests inside them.
A variable that has no value stays in the name as ${NAME}, and is listed under NEEDS.`,
		Example: `  lcm bom images --kubernetes-version v1.34.0`,
		Args:    arguments(0, 0),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, _ []string) error {
			inputs, err := given.values()
			if err != nil {
				return err
			}
			images, err := client.ListImagesFor(cmd.Context(), inputs, versions...)
			if err != nil {
				return err
			}
			return show(cmd, output, images, func(row func(...string)) {
				row("IMAGE", "PROVIDERS", "NEEDS")
				for _, image := range images {
					row(image.Image, strings.Join(image.Providers, ","), strings.Join(image.Variables, ","))
				}
			})
		}),
	}
	given.addValues(cmd)
	versionsFlag(cmd, &versions)
	outputFlag(cmd, &output)
	return cmd
}

func versionsFlag(cmd *cobra.Command, versions *[]string) {
	cmd.Flags().StringSliceVar(versions, "kubernetes-version", nil,
		"take kubeadm's container images for this `VERSION` (repeatable; default: the BOM's releases)")
}
