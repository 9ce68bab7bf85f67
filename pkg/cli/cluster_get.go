package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterGetOptions struct {
	ref                  lcm.ClusterRef
	allConditions, watch bool
	output               string
}

func (a *app) clusterGet() *cobra.Command {
	var o clusterGetOptions
	cmd := &cobra.Command{
		Use:     "get NAME",
		Short:   "Show a cluster's objects as a tree, with their conditions",
		Example: `  lcm cluster get demo -n team --show-all-conditions`,
		RunE:    a.action(o.run),
	}
	refFlags(cmd, &o.ref)
	cmd.Flags().BoolVar(&o.allConditions, "show-all-conditions", false, "show every condition, and not only each object's summary")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "show the cluster again whenever it changes, until it is gone")
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *clusterGetOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	o.ref.Name = args[0]
	if !o.watch {
		details, err := client.GetCluster(cmd.Context(), o.ref)
		if err != nil {
			return err
		}
		return o.show(cmd, details)
	}
	err := client.WatchCluster(cmd.Context(), o.ref, func(details *lcm.ClusterDetails) error {
		if err := o.show(cmd, details); err != nil {
			return err
		}
		separator := map[string]string{"table": "\n", "yaml": "---\n"}[o.output]
		return write(cmd, []byte(separator), nil)
	})
	// An interrupt is how a watch ends.
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (o *clusterGetOptions) show(cmd *cobra.Command, details *lcm.ClusterDetails) error {
	return show(cmd, o.output, details, func(row func(...string)) {
		row("NAME", "PHASE", "CONDITION", "REASON", "MESSAGE")
		o.rows(details.Tree, "", "", row)
		row()
		row(fmt.Sprintf("Version: %s (running: %s)", cmp.Or(details.Version, "none"), cmp.Or(details.Running, "none")))
		row("Machines up to date: " + upToDateAndReady(details))
		if len(details.Addons) > 0 {
			applied := slices.DeleteFunc(slices.Clone(details.Addons), func(addon lcm.Addon) bool { return addon.State != "applied" })
			row(fmt.Sprintf("Add-ons applied: %d/%d", len(applied), len(details.Addons)))
		}
		if details.Paused {
			row("Paused: no change reaches the machines.")
		}
		if details.CertificatesExpireSoon {
			row(fmt.Sprintf("Certificates expire on %s; `lcm cluster restart %s -n %s --control-plane` renews them.",
				details.CertificatesExpire.Format(time.DateOnly), details.Name, details.Namespace))
		}
		if details.Unfinished {
			row(fmt.Sprintf("Unfinished: a change was cut short or is still running; `lcm cluster upgrade %s -n %s` finishes it.",
				details.Name, details.Namespace))
		}
		if details.Pending != "" {
			row("Waiting for " + details.Pending)
		}
		if diagnosis := details.Diagnosis; diagnosis != nil && len(diagnosis.Findings) > 0 {
			first := diagnosis.Findings[0]
			row(fmt.Sprintf("Cause (%s): %s: %s", first.ID, objectsOf(first), first.Evidence))
			row("Next: " + first.Next)
		}
	})
}

// upToDateAndReady does not count a machine that has the present spec and never boots.
func upToDateAndReady(details *lcm.ClusterDetails) string {
	if details.NotReady == 0 {
		return upToDateCount(details.Cluster)
	}
	return fmt.Sprintf("%s, and %d more not ready", upToDateCount(details.Cluster), details.NotReady)
}

func (o *clusterGetOptions) rows(node lcm.ObjectStatus, branch, indent string, row func(...string)) {
	conditions := node.Conditions
	summary := slices.IndexFunc(conditions, func(c lcm.Condition) bool { return c.Type == "Available" || c.Type == "Ready" })
	if summary >= 0 && !o.allConditions {
		conditions = []lcm.Condition{conditions[summary]}
		conditions[0].Message = cmp.Or(node.Evidence, conditions[0].Message)
	}
	name, phase := branch+node.Kind+"/"+node.Name, node.Phase
	if len(conditions) == 0 {
		row(name, phase, "", "", node.Evidence)
	}
	for _, condition := range conditions {
		row(name, phase, condition.Type+"="+condition.Status, condition.Reason, strings.Join(strings.Fields(condition.Message), " "))
		name, phase = indent, ""
	}
	for i, child := range node.Children {
		if i < len(node.Children)-1 {
			o.rows(child, indent+"├─", indent+"│ ", row)
		} else {
			o.rows(child, indent+"└─", indent+"  ", row)
		}
	}
}
