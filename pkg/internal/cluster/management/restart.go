package management

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/provider/label"
)

const (
	// pendingPrefix and a provider's name annotate a workload with the objects of that provider whose change has yet to reach
	// its pods. The annotation is written before those objects, so a run that is cut short leaves the restart to the next.
	pendingPrefix = "restart.lcm.cluster.x-k8s.io/"
	// restartedAt in a pod template has the time of lcm's last restart. A hash of the data would let readers guess a password.
	// Both annotations are written by an update, so no apply removes them or counts them as a difference.
	restartedAt = "lcm.cluster.x-k8s.io/restarted-at"
)

// A Restart replaces a workload's pods, because what they read has changed.
type Restart struct {
	Workload *manifest.Object
	// Sources name those Secrets and ConfigMaps, as KIND/NAME.
	Sources []string
	// isImplied says that the workload's own step replaces the pods, after the sources are written.
	isImplied bool
}

// restartReaders plans the restarts for a change's Secrets and ConfigMaps. others has the live objects of all providers.
func (c *Change) restartReaders(others []*manifest.Object) {
	candidates := slices.Clone(c.Steps)
	for _, live := range others {
		if isWorkload(live) && !slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Object.Key() == live.Key() }) {
			candidates = append(candidates, Step{Verb: Keep, Object: live, live: live})
		}
	}
	for _, reader := range candidates {
		if reader.live == nil || reader.Verb == Prune || !isWorkload(reader.live) {
			continue
		}
		sources := strings.Fields(reader.live.GetAnnotations()[pendingPrefix+c.Name])
		for _, step := range c.Steps {
			if step.changesData() && reads(reader.live, step.Object) {
				sources = append(sources, step.Object.String())
			}
		}
		sources = slices.Compact(slices.Sorted(slices.Values(sources)))
		if len(sources) > 0 {
			c.Restarts = append(c.Restarts, Restart{Workload: reader.live, Sources: sources, isImplied: reader.replacesPods()})
		}
	}
}

// markRestarts notes a change's restarts on their workloads.
func (r *run) markRestarts(ctx context.Context, change Change) error {
	return r.editReaders(ctx, change, func(restart Restart, workload *manifest.Object) {
		workload.Put(strings.Join(restart.Sources, " "), "metadata", "annotations", pendingPrefix+change.Name)
	})
}

// finishRestarts starts each rollout and removes its mark, in one write.
func (r *run) finishRestarts(ctx context.Context, change Change) error {
	return r.editReaders(ctx, change, func(restart Restart, workload *manifest.Object) {
		unstructured.RemoveNestedField(workload.Object, "metadata", "annotations", pendingPrefix+change.Name)
		if !restart.isImplied {
			workload.Put(time.Now().UTC().Format(time.RFC3339Nano), "spec", "template", "metadata", "annotations", restartedAt)
		}
	})
}

func (r *run) editReaders(ctx context.Context, change Change, edit func(Restart, *manifest.Object)) error {
	for _, restart := range change.Restarts {
		err := r.Wait(ctx, r.deadline, func(ctx context.Context) (string, error) {
			live, err := r.Live(ctx, restart.Workload)
			if live == nil {
				return "", err
			}
			_, err = r.Edit(ctx, live, func(latest *manifest.Object) { edit(restart, latest) })
			if isChanged(err) {
				return live.String() + " to stop changing", nil
			}
			return "", err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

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
