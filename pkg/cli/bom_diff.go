package cli

import (
	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type bomDiffOptions struct {
	clusterFlags
	changes reviewFlags
	fleet   string
	only    []string
}

func (a *app) bomDiff() *cobra.Command {
	var o bomDiffOptions
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say what an update from one BOM to another changes",
		Long:  `List what "bundle diff" would for each provider whose entry differs, and the BOM's own values, releases and signers.`,
		Example: `  lcm bom diff oci://registry.example/acme/bom:v3 bom.yaml

  # What it changes in real clusters, and which machines it replaces
  lcm bom diff bom.yaml next.yaml --fleet fleet.yaml -f shared.yaml`,
		Args: arguments(2, 2),
		RunE: a.action(o.run),
	}
	fleetFlags(cmd, &o.fleet, &o.only)
	o.add(a, cmd)
	o.changes.add(cmd)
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
	return o.changes.show(cmd, changes)
}

func (o *bomDiffOptions) runFleet(cmd *cobra.Command, client *lcm.Client, from, to string) error {
	if o.changes.output == "markdown" || o.changes.failOn != "none" {
		return usagef("--fleet goes with neither -o markdown nor --fail-on")
	}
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
	err = showFleetDiff(cmd, o.changes.output, diffs)
	if err == nil && o.changes.exitCode && anyDiffers(diffs) {
		return errDiffers
	}
	return err
}
