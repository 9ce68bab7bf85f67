package management

import (
	"context"
	"slices"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

// restartControllers plans to stop a provider's controllers before another version changes its CRDs. Their pods would
// otherwise answer conversions for versions and fields that they do not know, and so drop data.
func (c *Change) restartControllers() {
	changesCRDs := slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Verb != Keep && step.Object.GroupKind() == kinds.CRD })
	// cert-manager converts nothing, and every provider's certificates depend on it.
	if c.From == "" || c.comparison.sameVersion || c.Name == label.CertManagerName {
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
		// The pods must come back, also after a run that was cut short.
		if _, isSet := step.Object.Number("spec.replicas"); !isSet {
			c.Steps[i].resumeWith = max(running, 1)
		}
		if step.Verb == Keep {
			c.Steps[i].Verb = Update
		}
		c.Steps[i].stopsFirst = true
	}
}

func (r *run) stopOldControllers(ctx context.Context, change Change) error {
	for i := range change.Steps {
		if !change.Steps[i].stopsFirst {
			continue
		}
		if err := r.settle(ctx, change, &change.Steps[i], r.stop); err != nil {
			return err
		}
	}
	return nil
}

// stop scales a Deployment to nothing, and says what is left of it.
func (r *run) stop(ctx context.Context, step *Step) (string, error) {
	if step.live == nil {
		return "", nil
	}
	stopped, err := r.scale(ctx, step.live, 0)
	if err != nil {
		return "", err
	}
	step.live = stopped
	if step.Verb == Keep {
		step.Verb = Update
	}
	if pods, _ := stopped.Number("status.replicas"); pods > 0 {
		return "the old pods of " + stopped.String() + " to stop", nil
	}
	return "", nil
}

// resume gives a stopped Deployment its pods back. The count is not applied, since the next apply would then remove it.
func (r *run) resume(ctx context.Context, step *Step) (string, error) {
	if step.live == nil {
		return "", nil
	}
	if wanted, _ := step.live.Number("spec.replicas"); wanted > 0 {
		return "", nil
	}
	_, err := r.scale(ctx, step.live, step.resumeWith)
	return "", err
}

// scale sets a Deployment's count of replicas, and returns its latest copy.
func (r *run) scale(ctx context.Context, seen *manifest.Object, replicas int64) (*manifest.Object, error) {
	write := kube.Write{Seen: seen}
	if wanted, _ := seen.Number("spec.replicas"); wanted != replicas {
		write.Edit = func(latest *manifest.Object) error {
			latest.Put(replicas, "spec", "replicas")
			return nil
		}
	}
	return r.Write(ctx, write, kube.Real)
}
