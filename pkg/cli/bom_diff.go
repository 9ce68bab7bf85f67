package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) bomDiff() *cobra.Command {
	var output, fleet string
	var shared clusterFlags
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say what an update from one BOM to another changes",
		Long:  "List the versions, plans, variables, images, CRDs and CRD versions that BOM B adds, drops or changes.",
		Example: `  lcm bom diff oci://registry.example/acme/bom:v3 bom.yaml

  # What it changes in real clusters, and which machines it replaces
  lcm bom diff bom.yaml next.yaml --fleet fleet.yaml -f shared.yaml`,
		Args: arguments(2, 2),
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			if fleet != "" {
				return diffBOMsForFleet(cmd, client, lcm.BOMFleetOptions{From: args[0], To: args[1], Fleet: fleet}, &shared, output)
			}
			if err := onlyWith(cmd, "--fleet", "file", "set", "set-file", "overlay", "infrastructure", "plan", "namespace",
				"kubernetes-version", "tkr", "control-plane-machine-count", "worker-machine-count", "validate", skipRuleFlag); err != nil {
				return err
			}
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
					row(cmp.Or(change.Provider, "-"), change.Change, change.Subject, strings.Trim(change.Name+": "+detail, ": "))
				}
			})
		}),
	}
	fleetFlag(cmd, &fleet)
	shared.add(a, cmd)
	outputFlag(cmd, &output)
	return cmd
}

func diffBOMsForFleet(cmd *cobra.Command, client *lcm.Client, options lcm.BOMFleetOptions, shared *clusterFlags, output string) (err error) {
	if options.ClusterOptions, err = shared.options(nil); err != nil {
		return err
	}
	diffs, err := client.DiffBOMsForFleet(cmd.Context(), options)
	if err != nil {
		return err
	}
	return showFleetDiff(cmd, output, diffs)
}
