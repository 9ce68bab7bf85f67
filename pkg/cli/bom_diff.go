package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomDiff() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "diff A B",
		Short:   "Say what an update from one BOM to another changes",
		Long:    "List the versions, plans, variables, images, CRDs and CRD versions that BOM B adds, drops or changes.",
		Example: `  lcm bom diff oci://registry.example/acme/bom:v3 bom.yaml`,
		Args:    arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			changes, err := client.DiffBOMs(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return show(cmd, output, changes, func(row func(...string)) {
				if len(changes) == 0 {
					row("No changes.")
					return
				}
				row("PROVIDER", "CHANGE", "SUBJECT", "DETAIL")
				for _, change := range changes {
					detail := change.From + change.To
					if change.Change == "changed" {
						detail = change.From + " -> " + change.To
					}
					row(change.Provider, change.Change, change.Subject, strings.Trim(change.Name+": "+detail, ": "))
				}
			})
		}),
	}
	outputFlag(cmd, &output)
	return cmd
}
