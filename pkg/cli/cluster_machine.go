package cli

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/capi-lcm/lcm/pkg/lcm"
)

func (a *app) clusterMachine() *cobra.Command {
	return group("machine", "List and delete a cluster's machines", a.machineList(), a.machineDelete())
}

func (a *app) machineList() *cobra.Command {
	var ref lcm.ClusterRef
	var output string
	cmd := &cobra.Command{
		Use:     "list CLUSTER",
		Short:   "List a cluster's machines, with their nodes, states and certificates",
		Example: `  lcm cluster machine list demo`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			ref.Name = args[0]
			machines, err := client.ListMachines(cmd.Context(), ref)
			if err != nil {
				return err
			}
			return show(cmd, output, machines, func(row func(...string)) {
				row("NAME", "NODE", "VERSION", "PHASE", "READY", "UP-TO-DATE", "AGE", "CERTIFICATES-EXPIRE", "REASON")
				for _, m := range machines {
					row(m.Name, cmp.Or(m.Node, "-"), cmp.Or(m.Version, "-"), m.Phase, strconv.FormatBool(m.Ready),
						strconv.FormatBool(m.UpToDate), duration.HumanDuration(time.Since(m.Created)),
						formatTime(m.CertificatesExpire, time.DateOnly), cmp.Or(m.Reason, "-"))
				}
			})
		}),
	}
	refFlags(cmd, &ref)
	outputFlag(cmd, &output)
	return cmd
}

func (a *app) machineDelete() *cobra.Command {
	var options lcm.DeleteMachineOptions
	var plan reviewer
	cmd := &cobra.Command{
		Use:   "delete CLUSTER MACHINE",
		Short: "Delete one machine, which its group then replaces",
		Long: `Have Cluster API drain and delete a machine, named by itself or by its node. A deletion that could cost etcd
its quorum is refused.`,
		Example: `  lcm cluster machine delete demo demo-md-0-7k2xq-h9z4m --wait`,
		RunE: a.action(func(cmd *cobra.Command, client *lcm.Client, args []string) error {
			options.Name, options.Machine, options.Review = args[0], args[1], plan.announce(cmd)
			err := client.DeleteMachine(cmd.Context(), options)
			return errors.Join(err, plan.err)
		}),
	}
	refFlags(cmd, &options.ClusterRef)
	cmd.Args = arguments(2, 2)
	plan.add(cmd)
	options.Confirm = a.yesFlag(cmd)
	cmd.Flags().BoolVar(&options.Wait, "wait", false, "wait until it is gone, and its replacement is ready")
	timeoutFlag(cmd, &options.Timeout, clusterTimeout)
	return cmd
}
