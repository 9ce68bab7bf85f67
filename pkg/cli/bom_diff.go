package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type bomDiffOptions struct {
	clusterFlags
	output, fleet string
	only          []string
}

func (a *app) bomDiff() *cobra.Command {
	var o bomDiffOptions
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say what an update from one BOM to another changes",
		Long:  "List the versions, plans, variables, images, CRDs and CRD versions that BOM B adds, drops or changes.",
		Example: `  lcm bom diff oci://registry.example/acme/bom:v3 bom.yaml

  # What it changes in real clusters, and which machines it replaces
  lcm bom diff bom.yaml next.yaml --fleet fleet.yaml -f shared.yaml`,
		Args: arguments(2, 2),
		RunE: a.action(o.run),
	}
	fleetFlags(cmd, &o.fleet, &o.only)
	o.add(a, cmd)
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *bomDiffOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	from, to := args[0], args[1]
	if o.fleet != "" {
		return o.runFleet(cmd, client, from, to)
	}
	if err := onlyWith(cmd, "--fleet", "file", "env-file", "set", "set-file", "overlay", "infrastructure", "plan", "namespace",
		"kubernetes-version", "tkr", "control-plane-machine-count", "worker-machine-count", "validate", skipRuleFlag, "only"); err != nil {
		return err
	}
	changes, err := client.DiffBOMs(cmd.Context(), from, to)
	if err != nil {
		return err
	}
	return show(cmd, o.output, changes, func(row func(...string)) {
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
}

func (o *bomDiffOptions) runFleet(cmd *cobra.Command, client *lcm.Client, from, to string) error {
	shared, err := o.options(nil)
	if err != nil {
		return err
	}
	diffs, err := client.DiffBOMsForFleet(cmd.Context(), lcm.BOMFleetOptions{
		From: from, To: to, ClusterOptions: shared, Fleet: o.fleet, Only: o.only,
	})
	if err != nil {
		return err
	}
	return showFleetDiff(cmd, o.output, diffs)
}
