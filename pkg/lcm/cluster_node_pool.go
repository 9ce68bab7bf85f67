package lcm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/generate"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/render/pools"
	"github.com/capi-lcm/lcm/pkg/internal/render/values"
)

// A NodePool is a group of a cluster's workers.
type NodePool struct {
	Name string `json:"name"`
	// Kind and Object name its MachineDeployment or MachinePool.
	Kind   string `json:"kind"`
	Object string `json:"object"`
	// Added is true for an item of NODE_POOLS, and false for the plan's own workers.
	Added      bool     `json:"added"`
	Machines   Replicas `json:"machines"`
	Autoscaled bool     `json:"autoscaled"`
	Version    string   `json:"version"`
	Zone       string   `json:"zone,omitempty"`
}

// ListNodePools returns all groups of a cluster's workers.
func (c *Client) ListNodePools(ctx context.Context, ref ClusterRef) (list []NodePool, err error) {
	err = withCluster(ctx, c, ref, func(_ *call, cluster *workload.Cluster) error {
		list = convertAll(cluster.Workers, func(group *manifest.Object) NodePool {
			return NodePool{
				Name: contract.GroupName(group),
				Kind: group.GetKind(), Object: group.GetName(), Added: contract.PoolOf(group) != "",
				Machines: Replicas(cluster.Replicas(group)), Autoscaled: contract.IsAutoscaled(group),
				Version: group.Text("spec", "template", "spec", "version"),
				Zone:    cmp.Or(group.Text("spec", "template", "spec", "failureDomain"), group.Text("spec", "failureDomains", "0")),
			}
		})
		return nil
	})
	return list, err
}

// NodePoolOptions name a pool of a cluster, and say how its change is made.
type NodePoolOptions struct {
	ClusterRef
	Pool       string
	Validation Validation
	// The rest are as in ApplyClusterOptions.
	ForceConflicts bool
	AllowDowngrade bool
	Review         func(*ClusterDiff)
	Confirm        Confirm
	Wait           bool
	Timeout        time.Duration
}

// SetNodePoolOptions hold what changes in a pool. What they leave out stays as it is stored.
type SetNodePoolOptions struct {
	NodePoolOptions
	// Replicas, or Min and Max for the autoscaler, give its size.
	Replicas, Min, Max *int
	Zone, From         string
	// Set holds values of the plan that differ for this pool.
	Set, Labels map[string]string
	// Taints are written as KEY[=VALUE]:EFFECT, and each takes the place of one with its key.
	Taints []string
	// Unset, RemoveLabels and RemoveTaints name keys.
	Unset, RemoveLabels, RemoveTaints []string
}

// SetNodePool adds a pool to a cluster's stored NODE_POOLS, or changes one, and applies that. It replaces no other machine.
func (c *Client) SetNodePool(ctx context.Context, options SetNodePoolOptions) (*ClusterDiff, error) {
	edit := func(list []pools.Pool) ([]pools.Pool, error) {
		index := slices.IndexFunc(list, func(pool pools.Pool) bool { return pool.Name == options.Pool })
		if index < 0 {
			index, list = len(list), append(list, pools.Pool{Name: options.Pool})
		}
		return list, options.change(&list[index])
	}
	poolEdit := apply.PoolEdit{Name: options.Pool, Resizes: options.Replicas != nil, Edit: edit}
	return c.editPool(ctx, options.NodePoolOptions, apply.SetPool, poolEdit)
}

func (o SetNodePoolOptions) change(pool *pools.Pool) error {
	if o.Replicas != nil {
		pool.Replicas, pool.Min, pool.Max = o.Replicas, o.Min, o.Max
	} else if o.Min != nil || o.Max != nil {
		pool.Replicas, pool.Min, pool.Max = nil, cmp.Or(o.Min, pool.Min), cmp.Or(o.Max, pool.Max)
	}
	pool.Zone, pool.From = cmp.Or(o.Zone, pool.Zone), cmp.Or(o.From, pool.From)

	pool.Values = values.Layer{}.Over(pool.Values) // a copy, and never nil
	for key, text := range o.Set {
		pool.Values.Put(key, text, values.SetFlag)
	}
	if err := drop(pool.Values, convertAll(o.Unset, strings.ToUpper), "value"); err != nil {
		return err
	}

	labels := map[string]string{}
	maps.Copy(labels, pool.Labels)
	maps.Copy(labels, o.Labels)
	if err := drop(labels, o.RemoveLabels, "label"); err != nil {
		return err
	}
	pool.Labels = labels

	if err := o.changeTaints(pool); err != nil {
		return err
	}
	return pool.Check()
}

// changeTaints keeps one taint for each key, in sorted order. If the options name no taint, the stored order stays.
func (o SetNodePoolOptions) changeTaints(pool *pools.Pool) error {
	if len(o.Taints)+len(o.RemoveTaints) == 0 {
		return nil
	}
	byKey := map[string]string{}
	for _, taint := range slices.Concat(pool.Taints, o.Taints) {
		key, _, _ := strings.Cut(strings.ReplaceAll(taint, "=", ":"), ":")
		byKey[key] = taint
	}
	if err := drop(byKey, o.RemoveTaints, "taint"); err != nil {
		return err
	}
	pool.Taints = slices.Sorted(maps.Values(byKey))
	return nil
}

func drop[V any](from map[string]V, keys []string, what string) error {
	for _, key := range keys {
		if _, has := from[key]; !has {
			return fmt.Errorf("the pool has no %s %s%s", what, key, message.DidYouMean(key, slices.Collect(maps.Keys(from))))
		}
		delete(from, key)
	}
	return nil
}

// DeleteNodePool takes a pool out of a cluster's stored NODE_POOLS, and deletes its machines.
func (c *Client) DeleteNodePool(ctx context.Context, options NodePoolOptions) (*ClusterDiff, error) {
	edit := func(list []pools.Pool) ([]pools.Pool, error) {
		names := convertAll(list, func(pool pools.Pool) string { return pool.Name })
		index := slices.Index(names, options.Pool)
		if index < 0 {
			return nil, fmt.Errorf("cluster %s has no added node pool %q (it has: %s); the plan's own workers can only be scaled%s",
				options.Name, options.Pool, message.List(names), message.DidYouMean(options.Pool, names))
		}
		return slices.Delete(list, index, index+1), nil
	}
	return c.editPool(ctx, options, apply.EditPool, apply.PoolEdit{Name: options.Pool, Edit: edit})
}

func (c *Client) editPool(
	ctx context.Context, options NodePoolOptions,
	operation func(context.Context, *workload.Cluster, apply.Options, apply.PoolEdit) (*apply.Change, error), edit apply.PoolEdit,
) (*ClusterDiff, error) {
	return withBOM(ctx, c, noInputs, func(call *call, g *generate.Generator) (*ClusterDiff, error) {
		cluster, err := options.open(ctx, call.notify, options.Timeout)
		if err != nil {
			return nil, err
		}
		allowed := ChangeOptions{ForceConflicts: options.ForceConflicts, AllowDowngrade: options.AllowDowngrade}
		change, err := operation(ctx, cluster, allowed.internal(apply.Inputs{}, renderer(ctx, g, cluster.Client, options.Validation)), edit)
		if err != nil {
			return nil, err
		}
		return procedure{options.Review, options.Confirm, upToDateIf(options.Wait), options.Timeout}.carryOut(ctx, change)
	})
}
