package management

import (
	"context"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// restartControllers plans to stop a provider's controllers before an upgrade changes its CRDs. Their pods would
// otherwise answer conversions for versions and fields that they do not know, and so drop data.
func (c *Change) restartControllers() {
	changesCRDs := slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Verb != Keep && step.Object.GroupKind() == kinds.CRD })
	// cert-manager converts nothing, and every provider's certificates depend on it.
	if c.Action() != actionUpgrade || c.Name == label.CertManagerName {
		return
	}
	for i, step := range c.Steps {
		if step.Object.GroupKind() != kinds.Deployment || step.live == nil {
			continue
		}
		running, _ := step.live.Number("spec.replicas")
		if !changesCRDs && running > 0 {
			continue
		}
		// Applying must bring the pods back, also after a run that was cut short.
		if _, isSet := step.Object.Number("spec.replicas"); !isSet {
			step.Object.Put(max(running, 1), "spec", "replicas")
		}
		if step.Verb == Keep {
			c.Steps[i].Verb = Update
		}
		c.stopFirst = append(c.stopFirst, step.live)
	}
}

func (c *Cluster) stopOldControllers(ctx context.Context, change Change, deadline time.Time) error {
	for _, deployment := range change.stopFirst {
		err := c.Wait(ctx, deadline, func(ctx context.Context) (string, error) { return c.stop(ctx, deployment) })
		if err != nil {
			return err
		}
	}
	return nil
}

// stop scales a Deployment to nothing, and says what is left of it.
func (c *Cluster) stop(ctx context.Context, deployment *manifest.Object) (string, error) {
	live, err := c.Live(ctx, deployment)
	if live == nil {
		return "", err
	}
	if wanted, _ := live.Number("spec.replicas"); wanted > 0 {
		live.Put(int64(0), "spec", "replicas")
		if live, err = c.Update(ctx, live, kube.Real); err != nil {
			return "", err
		}
	}
	if pods, _ := live.Number("status.replicas"); pods > 0 {
		return "the old pods of " + live.String() + " to stop", nil
	}
	return "", nil
}
