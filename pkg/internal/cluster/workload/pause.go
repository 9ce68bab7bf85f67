package workload

import (
	"context"
	"errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// SetPaused sets or clears the Cluster's pause. check may refuse the Cluster as it is just before the write.
func (c *Cluster) SetPaused(ctx context.Context, paused bool, check func(*manifest.Object) error) error {
	seen := c.Object
	for attempt := 1; ; attempt++ {
		if err := check(seen); err != nil {
			return err
		}
		if contract.IsPaused(seen) == paused {
			return nil
		}
		_, err := c.Client.Edit(ctx, seen, func(latest *manifest.Object) { contract.SetPaused(latest, paused) })
		// Controllers fill in a new Cluster's spec.
		if !errors.Is(err, kube.ErrChanged) || attempt == kube.MaxReplans {
			return err
		}
		latest, readErr := c.Client.Live(ctx, seen)
		if latest == nil || latest.GetUID() != seen.GetUID() || latest.IsDeleting() != seen.IsDeleting() {
			return errors.Join(err, readErr)
		}
		seen = latest
	}
}
