package lcm

import (
	"context"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/management"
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
	return perform(c, noInputs, func(call *call) error {
		cluster, err := options.readProviders(ctx, call.notify)
		if err != nil {
			return err
		}
		return cluster.Remove(ctx, management.Removal{
			Names: options.Names, IncludeCRDs: options.IncludeCRDs, IncludeNamespace: options.IncludeNamespace,
			Confirm: asking(options.Confirm),
		})
	})
}
