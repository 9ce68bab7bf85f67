package lcm

import (
	"context"
	"fmt"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/message"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// DeleteProvidersOptions name installed providers to remove.
type DeleteProvidersOptions struct {
	Target
	// Names may be short where they are unambiguous.
	Names []string
	// IncludeCRDs and IncludeNamespace delete those too, with all objects in them, if Confirm agrees.
	IncludeCRDs, IncludeNamespace bool
	Confirm                       Confirm
}

// DeleteProviders removes providers from a management cluster, unless anything still uses one.
func (c *Client) DeleteProviders(ctx context.Context, options DeleteProvidersOptions) error {
	_, err := run(c, func(op *operation) (struct{}, error) { return struct{}{}, op.deleteProviders(ctx, options) })
	return err
}

func (op *operation) deleteProviders(ctx context.Context, options DeleteProvidersOptions) error {
	cluster, err := op.management(ctx, options.Target)
	if err != nil {
		return err
	}
	var names []string
	for _, name := range options.Names {
		full, err := label.Choose(name, cluster.Names(), func() string {
			return fmt.Sprintf("%q is not installed (installed: %s)", name, message.List(cluster.Names()))
		})
		if err != nil {
			return err
		}
		names = append(names, full)
	}
	objects, err := cluster.Removal(ctx, names, options.IncludeCRDs, options.IncludeNamespace)
	if err != nil {
		return err
	}
	kept, found, err := state.Load(ctx, cluster.Client, recordNamespace, recordName)
	if err == nil && (options.IncludeCRDs || options.IncludeNamespace) {
		err = ask(options.Confirm, "Delete "+message.List(names)+", and every object of the included CRDs and namespaces?")
	}
	if err != nil {
		return err
	}
	if forget(kept, names); found {
		if _, err := cluster.Apply(ctx, kept.Secret(recordNamespace, recordName), kube.Real); err != nil {
			return err
		}
	}
	for _, object := range objects {
		if err := cluster.Delete(ctx, object, kube.Real); err != nil {
			return err
		}
	}
	op.notify.Stepf("Deleted %s.", message.List(names))
	return nil
}
