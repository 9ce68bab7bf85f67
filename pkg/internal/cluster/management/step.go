package management

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// An attempt tries a step's write once, and returns what it waits for. It returns kube.ErrChanged if the object is
// not the step's live one, and otherwise notes in the step what it has done.
type attempt func(ctx context.Context, step *Step) (waitingFor string, err error)

func isChanged(err error) bool { return errors.Is(err, kube.ErrChanged) }

func (r *run) runStep(ctx context.Context, change Change, step Step) error {
	if step.Verb == Prune {
		return r.Wait(ctx, r.deadline, func(ctx context.Context) (string, error) { return "", r.deleteOwned(ctx, step.live, kube.Real) })
	}
	switch err := r.settle(ctx, change, &step, r.write); {
	case err != nil:
		return err
	case step.resumeWith > 0:
		return r.settle(ctx, change, &step, r.resume)
	case step.Object.GroupKind() == kinds.CRD && step.live.Condition("Established").Status != "True":
		return r.awaitEstablished(ctx, step.Object, r.deadline)
	}
	return nil
}

// settle repeats an attempt until it is done, and compares the step again whenever its object has changed.
func (r *run) settle(ctx context.Context, change Change, step *Step, try attempt) error {
	return r.Wait(ctx, r.deadline, func(ctx context.Context) (string, error) {
		waitingFor, err := try(ctx, step)
		// An adoption meets a changed object as a conflict.
		if !isChanged(err) && !apierrors.IsConflict(err) {
			return waitingFor, err
		}
		if err := r.compareAgain(ctx, change, step); err != nil {
			return "", err
		}
		waitingFor, err = try(ctx, step)
		if isChanged(err) {
			return step.Object.String() + " to stop changing", nil
		}
		return waitingFor, err
	})
}

// compareAgain plans a step anew for an object that has changed, and refuses it if it needs more consent than was given.
func (r *run) compareAgain(ctx context.Context, change Change, step *Step) error {
	latest, err := r.compare(ctx, step.Object, change.comparison.all)
	if err != nil {
		return err
	}
	latest.resumeWith = step.resumeWith
	if latest.live != nil {
		// A takeover stays one after its adoption has made the object look like lcm's.
		continuesTakeover := step.isTakeover && step.live != nil && step.live.GetUID() == latest.live.GetUID()
		latest.isTakeover = continuesTakeover || isTakeover(latest.live, change.comparison.recorded)
		if err := r.findOverwrites(ctx, &latest, change.comparison); err != nil {
			return err
		}
	}
	if len(latest.conflicts) > 0 && !r.forceConflicts {
		return conflictError("others have changed fields since the plan was made, so the apply stopped", latest.conflicts)
	}
	if more := impactOf(latest).beyond(r.plan.impact()); len(more) > 0 {
		return fmt.Errorf("%s %w, so the apply stopped; the plan did not show:\n  %s",
			step.Object, kube.ErrChanged, strings.Join(more, "\n  "))
	}
	if latest.Verb != Keep {
		if err := r.checkNotOvertaken(ctx, change.Name); err != nil {
			return err
		}
	}
	*step = latest
	return nil
}

// checkNotOvertaken stops a run once a later one has stored other inputs for a provider. Both write as lcm, so the
// server sees no conflict, and this run would undo what the record says.
func (r *run) checkNotOvertaken(ctx context.Context, provider string) error {
	stored, _, err := r.loadRecord(ctx)
	if err == nil && !sameInputs(stored, r.plan.record, provider) {
		err = errors.New("another run has changed its stored values, overlays or bundles, so this one stopped")
	}
	return err
}

// write is the attempt that creates, updates or replaces an object.
func (r *run) write(ctx context.Context, step *Step) (string, error) {
	switch {
	case !step.writes():
		return "", nil
	case step.Verb == Replace:
		if err := r.Delete(ctx, step.live, kube.Real); err != nil {
			return "", err
		}
		left, err := r.Live(ctx, step.live)
		if err != nil || left != nil && left.GetUID() == step.live.GetUID() {
			return "the old " + step.live.String() + " to be deleted", err
		}
		step.Verb, step.live = Create, nil
	case step.live != nil && needsAdoption(step):
		if err := r.Adopt(ctx, step.live); err != nil && !apierrors.IsNotFound(err) {
			return "", err
		}
	}
	written, err := r.Write(ctx, kube.Write{Seen: step.live, Body: step.Object}, kube.Real)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return "the server to take " + err.Error(), r.Rediscover()
	}
	if err == nil {
		step.live = written
	}
	return "", err
}
