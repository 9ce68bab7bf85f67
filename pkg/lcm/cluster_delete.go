package lcm

import (
	"cmp"
	"context"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/apply"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// DeleteOptions name a cluster to delete, if Confirm agrees.
type DeleteOptions struct {
	ClusterRef
	// Review, if not nil, is shown what is deleted and what stays. With DryRun the call ends there.
	Review  func(*ClusterDiff)
	DryRun  bool
	Confirm Confirm
	// Wait returns only when all of it is gone, within Timeout, whose default is 30 minutes.
	Wait    bool
	Timeout time.Duration
}

// DeleteCluster deletes a cluster with its machines and infrastructure, and afterwards the objects that lcm applied
// for it and that nothing else uses. It refuses a cluster that is paused, protected, or the management cluster itself.
func (c *Client) DeleteCluster(ctx context.Context, options DeleteOptions) error {
	return perform(c, noInputs, func(call *call) error {
		client, err := options.connectFor(ctx, call.notify, options.Timeout)
		if err != nil {
			return err
		}
		deletion, err := apply.Delete(ctx, client, cmp.Or(options.Namespace, client.Namespace), options.Name)
		if err != nil {
			return err
		}
		if options.Review != nil {
			options.Review(publicDeletion(deletion))
		}
		if options.DryRun {
			return nil
		}
		if err := deletion.Consent(options.Confirm); err != nil {
			return err
		}
		return deletion.Run(ctx, options.Wait, deadline(options.Timeout))
	})
}

func publicDeletion(deletion *apply.Deletion) *ClusterDiff {
	public := deletionDiff(deletion.Client, deletion.Namespace, deletion.Name, deletion.Impact)
	public.Kept = publicKept(deletion.Verdicts)
	return public
}

func deletionDiff(client *kube.Client, namespace, name string, impact contract.Impact) *ClusterDiff {
	public := newDiff(namespace, name, impact.Machines)
	public.Context, public.Server = client.Context(), client.Server()
	public.Objects = convertAll(impact.Deleted, func(key manifest.Key) ObjectDiff { return objectDiff(diff.Delete, key) })
	return public
}
