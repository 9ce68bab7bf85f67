package apply

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A MachineDeletion is the plan to delete one machine, which its group then replaces.
type MachineDeletion struct {
	subject
	Impact  contract.Impact
	machine *manifest.Object
}

// DeleteMachine plans to delete the machine that has a name, or whose node has it.
func DeleteMachine(ctx context.Context, cluster *workload.Cluster, name string) (*MachineDeletion, error) {
	s := newSubject(cluster.Client, cluster.GetNamespace(), cluster.GetName())
	s.Cluster = cluster
	machine, err := s.findMachine(name)
	if err != nil {
		return nil, err
	}
	d := &MachineDeletion{subject: s, machine: machine, Impact: contract.Impact{Deleted: []manifest.Key{machine.Key()}}}
	if group := cluster.GroupOf(machine); group != nil {
		d.Impact.Machines = []contract.MachineChange{{Group: group.Key(), Effect: contract.Replace, Count: 1}}
	}
	return d, d.check(ctx)
}

func (s subject) findMachine(name string) (*manifest.Object, error) {
	var names []string
	for _, nameOf := range []func(*manifest.Object) string{(*manifest.Object).GetName, contract.NodeOf} {
		for _, machine := range s.Cluster.Machines {
			if name != "" && nameOf(machine) == name {
				return machine, nil
			}
			names = append(names, machine.GetName())
		}
	}
	return nil, message.WithHint(fmt.Errorf("cluster %s has no machine %q%s", s.Name, name, message.DidYouMean(name, names)),
		message.Hint{CommandLine: "see `lcm cluster machine list`", API: "see ListMachines"})
}

func (d *MachineDeletion) check(ctx context.Context) error {
	for _, object := range []*manifest.Object{d.Cluster.Object, d.Cluster.GroupOf(d.machine), d.machine} {
		if object != nil && contract.IsPaused(object) {
			return workload.PausedError(object)
		}
	}
	switch {
	case d.machine.IsDeleting():
		return nil
	case contract.IsProtected(d.machine):
		return fmt.Errorf("%s is %w; remove its annotation %s", d.machine, contract.ErrProtected, contract.ProtectionAnnotation)
	}
	if err := d.Cluster.CheckDeletable(ctx, d.machine); err != nil {
		return message.WithHint(err, message.Hint{
			CommandLine: "repair the others first; `lcm cluster restart --control-plane` adds a machine before it removes one",
			API:         "repair the others first; RestartCluster adds a machine before it removes one",
		})
	}
	return d.Client.Delete(ctx, d.machine, kube.DryRun)
}

// Run deletes the machine once confirm has agreed. With wait, it returns when the machine is gone and its group is whole.
func (d *MachineDeletion) Run(ctx context.Context, confirm func(question string) bool, wait bool, deadline time.Time) error {
	if !d.machine.IsDeleting() {
		if err := Ask(confirm, fmt.Sprintf("Delete %s of %s, with all that its disks hold?", d.machine, d.describe())); err != nil {
			return err
		}
		if err := d.delete(ctx); err != nil {
			return err
		}
	}
	d.Client.Notify.Stepf("Deleting %s.", d.machine)
	if !wait {
		return nil
	}
	// Other groups, and this one's other machines, may be in any state.
	noGroups := func(*workload.Cluster) []*manifest.Object { return nil }
	return d.Cluster.AwaitRollout(ctx, deadline, noGroups, func(now *workload.Cluster) string {
		if left := d.in(now); left != nil {
			return "the deletion of " + left.String() + left.Condition("Deleting").Why()
		}
		if group := now.GroupOf(d.machine); group != nil {
			return now.ReplacementPending(group)
		}
		return ""
	})
}

// delete checks again, since another machine may have failed or been deleted during the question.
func (d *MachineDeletion) delete(ctx context.Context) error {
	return kube.Replan(func() error {
		now, err := d.Cluster.Reopen(ctx)
		if err != nil || d.in(now) == nil {
			return err
		}
		d.Cluster, d.machine = now, d.in(now)
		if err := d.check(ctx); err != nil {
			return err
		}
		return d.Client.Delete(ctx, d.machine, kube.Real)
	})
}

// in returns the machine as a later reading of the cluster has it, or nil.
func (d *MachineDeletion) in(now *workload.Cluster) *manifest.Object {
	if i := slices.IndexFunc(now.Machines, func(other *manifest.Object) bool { return other.GetUID() == d.machine.GetUID() }); i >= 0 {
		return now.Machines[i]
	}
	return nil
}
