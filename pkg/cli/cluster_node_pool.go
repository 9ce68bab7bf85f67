package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterNodePool() *cobra.Command {
	return group("node-pool", "List, add, change and delete a cluster's node pools", a.nodePoolList(), a.nodePoolSet(), a.nodePoolDelete())
}

func (a *app) nodePoolList() *cobra.Command {
	var ref lcm.ClusterRef
	var output string
	cmd := &cobra.Command{
		Use:     "list CLUSTER",
		Short:   "List a cluster's groups of workers",
		Example: `  lcm cluster node-pool list demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			pools, err := client.ListNodePools(cmd.Context(), ref)
			if err != nil {
				return err
			}
			return show(cmd, output, pools, func(row func(...string)) {
				row("NAME", "READY", "VERSION", "ZONE", "FROM", "OBJECT")
				for _, pool := range pools {
					ready, source := readyCount(pool.Machines), "the plan"
					if pool.Autoscaled {
						ready += " (autoscaled)"
					}
					if pool.Added {
						source = "NODE_POOLS"
					}
					row(pool.Name, ready, pool.Version, cmp.Or(pool.Zone, "-"), source, pool.Kind+"/"+pool.Object)
				}
			})
		}),
	}
	refFlags(cmd, &ref)
	outputFlag(cmd, &output)
	return cmd
}

// poolFlags are those that set and delete share.
type poolFlags struct {
	options    lcm.NodePoolOptions
	validation string
	plan       reviewer
}

func (f *poolFlags) add(a *app, cmd *cobra.Command) {
	refFlags(cmd, &f.options.ClusterRef)
	cmd.Args = arguments(2, 2)
	f.options.Confirm = a.yesFlag(cmd)
	forceConflictsFlag(cmd, &f.options.ForceConflicts)
	allowDowngradeFlag(cmd, &f.options.AllowDowngrade)
	f.plan.add(cmd)
	validateFlag(cmd, &f.validation)
	waitFlag(cmd, &f.options.Wait)
	timeoutFlag(cmd, &f.options.Timeout, clusterTimeout)
}

func (f *poolFlags) forCall(cmd *cobra.Command, args []string) lcm.NodePoolOptions {
	options := f.options
	options.Name, options.Pool, options.Validation = args[0], args[1], lcm.Validation(f.validation)
	options.Review = f.plan.review(cmd)
	return options
}

func (a *app) nodePoolSet() *cobra.Command {
	var shared poolFlags
	var options lcm.SetNodePoolOptions
	var set, labels []string
	cmd := &cobra.Command{
		Use:   "set CLUSTER POOL",
		Short: "Add a node pool to a cluster, or change one",
		Long: `Add a pool to the cluster's stored NODE_POOLS, or change one, and apply that. A pool is the plan's own
workers with other values. What the flags leave out stays, and no other machine is replaced.`,
		Example: `  lcm cluster node-pool set demo gpu --replicas 2 --set AWS_NODE_MACHINE_TYPE=p3.2xlarge \
    --label team=ml --taint nvidia.com/gpu=true:NoSchedule

  # Hand it to the autoscaler
  lcm cluster node-pool set demo gpu --min 0 --max 8`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			var setErr, labelErr error
			options.Set, setErr = pairs("--set", set)
			options.Labels, labelErr = pairs("--label", labels)
			if err := errors.Join(setErr, labelErr); err != nil {
				return err
			}
			options.NodePoolOptions = shared.forCall(cmd, args)
			options.Confirm = ifAttended(cmd, options.Confirm)
			_, err := client.SetNodePool(cmd.Context(), options)
			return errors.Join(err, shared.plan.err)
		}),
	}
	shared.add(a, cmd)
	countFlag(cmd, &options.Replicas, "replicas", "", "`NUMBER` of machines (default for a new pool: 1)")
	countFlag(cmd, &options.Min, "min", "", "least `NUMBER` of machines, for the autoscaler")
	countFlag(cmd, &options.Max, "max", "", "greatest `NUMBER` of machines, for the autoscaler")
	flags := cmd.Flags()
	flags.StringVar(&options.Zone, "zone", "", "the pool's failure `DOMAIN`")
	flags.StringVar(&options.From, "from", "", "`NAME` of the plan's workers to follow (default: the first)")
	flags.StringArrayVar(&set, "set", nil, "set a variable for this pool, as `KEY=VALUE` (repeatable)")
	flags.StringSliceVar(&labels, "label", nil, "a label of the nodes, as `KEY=VALUE` (repeatable)")
	flags.StringSliceVar(&options.Taints, "taint", nil, "a taint of the nodes, as `KEY=VALUE:EFFECT` (repeatable)")
	flags.StringSliceVar(&options.Unset, "unset", nil, "drop the pool's value of `KEY` (repeatable)")
	flags.StringSliceVar(&options.RemoveLabels, "remove-label", nil, "drop the label with that `KEY` (repeatable)")
	flags.StringSliceVar(&options.RemoveTaints, "remove-taint", nil, "drop the taint with that `KEY` (repeatable)")
	return cmd
}

func (a *app) nodePoolDelete() *cobra.Command {
	var shared poolFlags
	cmd := &cobra.Command{
		Use:     "delete CLUSTER POOL",
		Short:   "Delete a node pool and its machines",
		Example: `  lcm cluster node-pool delete demo gpu --wait`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			_, err := client.DeleteNodePool(cmd.Context(), shared.forCall(cmd, args))
			return errors.Join(err, shared.plan.err)
		}),
	}
	shared.add(a, cmd)
	return cmd
}
