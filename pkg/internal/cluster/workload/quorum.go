package workload

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

var nodeKind = schema.GroupKind{Kind: "Node"}

// CheckDeletable refuses the deletion of a machine that could cost etcd its quorum.
func (c *Cluster) CheckDeletable(ctx context.Context, machine *manifest.Object) error {
	err := c.CheckQuorum(machine, true)
	if err != nil && len(c.Unjoined()) > 0 && !c.unjoinedMayVote(ctx) {
		return c.CheckQuorum(machine, false)
	}
	return err
}

// unjoinedMayVote reports whether a machine of the control plane may have joined etcd, though Cluster API knows no node for it.
// The cluster then has a node that no machine names. If it cannot be asked, any machine with a host may have.
func (c *Cluster) unjoinedMayVote(ctx context.Context) bool {
	if slices.ContainsFunc(c.Unjoined(), contract.MayBeJoining) {
		return true
	}
	nodes, err := c.nodes(ctx)
	if err != nil {
		return slices.ContainsFunc(c.Unjoined(), contract.IsProvisioned)
	}
	known := map[string]bool{}
	for _, machine := range c.Machines {
		known[contract.NodeOf(machine)] = true
	}
	for _, pool := range c.Workers {
		for _, ref := range pool.Maps("status", "nodeRefs") {
			known[manifest.New(ref).Text("name")] = true
		}
	}
	return slices.ContainsFunc(nodes, func(node *manifest.Object) bool { return !known[node.GetName()] })
}

func (c *Cluster) nodes(ctx context.Context) ([]*manifest.Object, error) {
	client, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return client.List(ctx, kube.Any(nodeKind), "", "")
}
