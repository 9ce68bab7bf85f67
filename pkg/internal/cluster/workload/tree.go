package workload

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Node is an object with those that belong to it.
type Node struct {
	Object   *manifest.Object
	Children []*Node
}

// Tree returns the cluster with its infrastructure, its control plane, its workers and their machines.
func (c *Cluster) Tree(ctx context.Context) (*Node, error) {
	root := &Node{Object: c.Object}
	if key := contract.InfrastructureOf(c.Object); key.Name != "" {
		infrastructure, err := c.Client.Get(ctx, kube.Any(key.GroupKind), key.Namespace, key.Name)
		if err != nil {
			return nil, err
		}
		if infrastructure != nil {
			root.Children = append(root.Children, &Node{Object: infrastructure})
		}
	}
	for _, group := range c.Groups() {
		node := &Node{Object: group}
		for _, machine := range c.MachinesOf(group) {
			node.Children = append(node.Children, &Node{Object: machine})
		}
		root.Children = append(root.Children, node)
	}
	for _, machine := range c.Machines {
		if !slices.ContainsFunc(c.Groups(), func(group *manifest.Object) bool { return contract.BelongsTo(machine, group) }) {
			root.Children = append(root.Children, &Node{Object: machine})
		}
	}
	return root, nil
}

// NotReady counts the machines that are made from their group's present spec, and are not ready.
func (c *Cluster) NotReady() (count int) {
	for _, group := range c.Groups() {
		for _, machine := range c.MachinesOf(group) {
			if c.IsNew(machine, group) && machine.Condition("Ready").Status != "True" {
				count++
			}
		}
	}
	return count
}
