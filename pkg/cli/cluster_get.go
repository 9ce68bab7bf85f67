package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

type clusterGetOptions struct {
	ref           lcm.ClusterRef
	allConditions bool
	output        string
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
	outputFlag(cmd, &o.output)
	return cmd
}

func (o *clusterGetOptions) run(cmd *cobra.Command, client *lcm.Client, args []string) error {
	o.ref.Name = args[0]
	details, err := client.GetCluster(cmd.Context(), o.ref)
	if err != nil {
		return err
	}
	return show(cmd, o.output, details, func(row func(...string)) {
		row("NAME", "PHASE", "CONDITION", "REASON", "MESSAGE")
		o.rows(details.Tree, "", "", row)
	})
}

func (o *clusterGetOptions) rows(node lcm.ObjectStatus, branch, indent string, row func(...string)) {
	conditions := node.Conditions
	if summary := slices.IndexFunc(conditions, func(c lcm.Condition) bool { return c.Type == "Available" || c.Type == "Ready" }); summary >= 0 && !o.allConditions {
		conditions = conditions[summary : summary+1]
	}
	name, phase := branch+node.Kind+"/"+node.Name, node.Phase
	if len(conditions) == 0 {
		row(name, phase, "", "", "")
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
