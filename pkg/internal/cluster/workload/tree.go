package workload

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Node is an object with those that belong to it.
type Node struct {
	Object   *manifest.Object
	Children []*Node
}

// Tree returns the cluster with its infrastructure, its control plane, its workers and their machines.
func (c *Cluster) Tree(ctx context.Context) (*Node, error) {
	infrastructure, err := c.follow(ctx, c.Object, "spec", "infrastructureRef")
	if err != nil {
		return nil, err
	}
	root := &Node{Object: c.Object}
	for _, part := range append([]*manifest.Object{infrastructure, c.ControlPlane}, c.Workers...) {
		if part != nil {
			root.Children = append(root.Children, &Node{Object: part})
		}
	}
	parts := root.Children
	machines, err := c.client.List(ctx, kube.Any(kinds.Machine), c.GetNamespace(), nameLabel+"="+c.GetName())
	for _, machine := range machines {
		parent := root
		for _, part := range parts {
			owns := slices.ContainsFunc(machine.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == part.Object.GetUID() })
			if owns || part.Object.GroupKind() == kinds.MachineDeployment && machine.GetLabels()[kinds.CoreGroup+"/deployment-name"] == part.Object.GetName() {
				parent = part
			}
		}
		parent.Children = append(parent.Children, &Node{Object: machine})
	}
	return root, err
}
