package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Scope names the groups to restart. The empty one means all.
type Scope struct {
	ControlPlane bool
	Pools        []string
}

// Restart plans to replace the machines of some groups with like ones, the control plane's first.
func Restart(ctx context.Context, cluster *workload.Cluster, scope Scope) (*Change, error) {
	s, err := openRecord(ctx, cluster)
	// Restarting needs no right to Secrets.
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if s.Record != nil && s.Record.Pending != nil {
		// The new machines would be made from a change that may be why it is stuck.
		return nil, message.WithHint(fmt.Errorf("cluster %s has an unfinished change", s.Name), message.Hint{
			CommandLine: "finish it with `lcm cluster upgrade`, or undo it with `lcm cluster rollback`",
			API:         "finish it with UpgradeCluster, or undo it with RollbackCluster",
		})
	}
	groups, err := s.groupsIn(scope)
	if err != nil {
		return nil, err
	}
	after := s.restartTime(ctx)
	before, desired := []*manifest.Object{state.Snapshot(cluster.Object)}, []*manifest.Object{state.Snapshot(cluster.Object)}
	var refusals []error
	for _, group := range groups {
		restarted, err := s.restarted(group, after)
		if err != nil {
			refusals = append(refusals, err)
			continue
		}
		before, desired = append(before, state.Snapshot(group)), append(desired, restarted)
	}
	if len(refusals) > 0 {
		return nil, message.WithHint(s.refusal(refusals...), message.Hint{
			CommandLine: "name the others with --control-plane and --node-pool; `lcm cluster machine delete` replaces one machine",
			API:         "name the others in ControlPlane and NodePools; DeleteMachine replaces one machine",
		})
	}
	c := &Change{subject: s, request: plan.Edit(before, plan.Target{Desired: desired}, plan.Allow{})}
	c.ownImpact = c.wholeImpact
	if s.Record != nil {
		c.scaled = s.Record.Scaled
	}
	return c, c.prepare(ctx)
}

func (s subject) groupsIn(scope Scope) (groups []*manifest.Object, _ error) {
	controlPlane := s.Cluster.ControlPlane
	hasMachines := controlPlane != nil && !contract.IsManaged(controlPlane)
	isAll := !scope.ControlPlane && len(scope.Pools) == 0
	switch {
	case hasMachines && (isAll || scope.ControlPlane):
		groups = append(groups, controlPlane)
	case scope.ControlPlane:
		return nil, fmt.Errorf("cluster %s has no control plane with machines", s.Name)
	}
	var names []string
	for _, worker := range s.Cluster.Workers {
		names = append(names, contract.GroupName(worker))
	}
	chosen := map[int]bool{}
	for _, name := range scope.Pools {
		i, err := findPool(names, s.Name, name)
		if err != nil {
			return nil, err
		}
		chosen[i] = true
	}
	for i, worker := range s.Cluster.Workers {
		if chosen[i] || isAll && !worker.IsDeleting() && s.Cluster.Replicas(worker).Desired > 0 {
			groups = append(groups, worker)
		}
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("cluster %s has no machines", s.Name)
	}
	return groups, nil
}

// restartTime returns a time by the server's clock before which every machine was made. Timestamps have whole seconds.
func (s subject) restartTime(ctx context.Context) string {
	_, after := s.Client.WhoAndWhen(ctx)
	for _, made := range slices.Concat(s.Cluster.Machines, s.Cluster.MachineSets) {
		if created := made.GetCreationTimestamp().UTC(); !created.Before(after) {
			after = created.Add(time.Second)
		}
	}
	return after.Format(time.RFC3339)
}

// restarted returns a snapshot of a group with the time of its restart. One that is restarting already keeps its time,
// so that a repeated call goes on where the last one stopped.
func (s subject) restarted(group *manifest.Object, after string) (*manifest.Object, error) {
	entry := contract.TopologyEntry(s.Cluster.Object, group)
	switch {
	case contract.IsPaused(group):
		return nil, workload.PausedError(group)
	case contract.ReplacesOnDelete(group):
		return nil, fmt.Errorf("%s has the strategy OnDelete, so it replaces no machine by itself", group)
	case contract.FollowsTopology(group) && entry != nil && entry.Text("rollout", "after") != "":
		return nil, fmt.Errorf("the topology sets rollout.after for %s, and would undo a restart; change that time", group)
	case s.Cluster.IsRestarting(group):
		return state.Snapshot(group), nil
	}
	for _, path := range contract.RestartPaths {
		restarted := state.Snapshot(group)
		restarted.Put(after, strings.Split(path, ".")...)
		if _, err := s.Client.Fields(restarted); err == nil {
			return restarted, nil
		}
	}
	return nil, fmt.Errorf("%s cannot restart its machines, since its kind has no field rollout.after", group)
}
