package apply

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/diff"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// stepPatience is how long a step waits for a webhook that is down, or whose cache lacks a new object.
const stepPatience = 20 * time.Second

// An execution is a Change on its way.
type execution struct {
	Change
	// id tells this run from others.
	id       string
	deadline time.Time
	// shown is the plan that the user saw. No later one may destroy more.
	shown    *plan.Plan
	creating bool
	// taken holds the steps that are done, by their objects.
	taken map[manifest.Key]takenStep
	// created holds the objects that this run has made. reversible says that deleting them would take the whole run back.
	created    []state.Entry
	reversible bool
}

type takenStep struct {
	plan.Step
	// written is what the server made of it. It is nil for a deletion.
	written *manifest.Object
}

// Run carries the plan out, and then waits for a state unless that is "". Before each step the record says what
// the cluster is to become, and every step can be repeated, so the next run finishes one that was cut short.
func (c *Change) Run(ctx context.Context, waitFor string, deadline time.Time) error {
	if err := c.Blocked(); err != nil {
		return err
	}
	e := &execution{
		Change: *c, id: rand.Text(), deadline: deadline, shown: c.Plan, creating: c.Cluster == nil,
		taken: map[manifest.Key]takenStep{}, reversible: true,
	}
	e.usage = nil
	defer func() { c.Cluster = e.Cluster }()
	if err := e.begin(ctx); err != nil {
		return err
	}
	if err := e.write(ctx); err != nil {
		return err
	}
	if err := e.removeLeaving(ctx); err != nil {
		return err
	}
	e.report()
	if waitFor != "" {
		if err := e.Cluster.Await(ctx, waitFor, deadline); err != nil {
			return err
		}
		if err := e.checkStands(ctx); err != nil {
			return err
		}
		e.Client.Notify.Stepf("Cluster %s is %s.", e.Name, waitFor)
	}
	if waitFor == workload.UpToDate {
		if err := e.closeRevision(ctx); err != nil {
			return err
		}
	}
	return e.sweep(ctx, waitFor == workload.UpToDate)
}

// begin does all that comes before the first step. If it fails, there is nothing to take back.
func (e *execution) begin(ctx context.Context) error {
	// What an unfinished run has written since the plan was made shows only once it is stopped.
	resumes := e.Next != nil && e.Record != nil && e.Record.Pending != nil
	if resumes {
		if err := e.takeOver(ctx, e.id); err != nil {
			return err
		}
	}
	if e.wasAsked || resumes {
		if err := e.replan(ctx); err != nil {
			return err
		}
	}
	if err := e.openRevision(ctx); err != nil || len(e.Steps) == 0 {
		return err
	}
	if err := e.prepareNamespaces(ctx); err != nil {
		return err
	}
	return e.beginRecord(ctx)
}

// write takes the steps, and then finishes the record.
func (e *execution) write(ctx context.Context) error {
	err := e.takeSteps(ctx)
	if err == nil {
		err = e.finishRecord(ctx)
	} else {
		err = e.explainFailure(ctx, err)
	}
	if e.creating && errors.Is(err, state.ErrOvertaken) {
		record, _ := e.pending() // a creation has no history to unpack
		return errors.Join(err, e.restoreRecord(ctx, record))
	}
	return err
}

// prepareNamespaces makes the missing namespaces, and has the server try the objects in them. They stay after
// a failure, since another run may have begun to use them.
func (e *execution) prepareNamespaces(ctx context.Context) error {
	made := false
	for name, isMissing := range e.missingNamespaces(ctx) {
		if !isMissing {
			continue
		}
		if err := e.Client.EnsureNamespace(ctx, name); err != nil {
			return err
		}
		made = true
	}
	if made {
		e.Refusals = e.dryRun(ctx)
	}
	return e.Refused()
}

func (e *execution) takeSteps(ctx context.Context) error {
	blockers := e.blockers()
	if err := e.takeStages(ctx, plan.ControlPlane); err != nil {
		return err
	}
	if !e.creating {
		if err := e.steerTopology(ctx); err != nil {
			return err
		}
		if err := e.unblockControlPlane(ctx, blockers); err != nil {
			return err
		}
	}
	return e.takeStages(ctx, plan.Cleanup)
}

// takeStages takes the steps that are left, up to the end of a stage.
func (e *execution) takeStages(ctx context.Context, last plan.Stage) error {
	passed := plan.ControlPlane
	for replans := 0; ; {
		step, found := e.nextStep()
		if !found || step.Stage > last {
			return nil
		}
		var isOutdated bool
		var err error
		if step.Stage > passed {
			passed = step.Stage
			isOutdated, err = e.enter(ctx, step.Stage)
		} else {
			err = e.take(ctx, step)
			isOutdated = errors.Is(err, kube.ErrChanged) && replans < kube.MaxReplans
		}
		if isOutdated {
			replans++
			err = e.replan(ctx)
			if err == nil {
				err = e.beginRecord(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

// nextStep returns the first step that is left. For a new cluster, the objects that the server takes only once
// others exist come last, after the Cluster.
func (e *execution) nextStep() (plan.Step, bool) {
	for _, late := range []bool{false, true} {
		for _, step := range e.Steps {
			key := step.Object.Key()
			if _, isTaken := e.taken[key]; !isTaken && (late || !e.creating || !e.late[key] || key == e.key()) {
				return step, true
			}
		}
	}
	return plan.Step{}, false
}

func (e *execution) take(ctx context.Context, step plan.Step) error {
	key := step.Object.Key()
	if key == e.key() && !e.creating {
		e.awaitClass(ctx, step.Object)
	}
	var written *manifest.Object
	var last error
	err := e.Client.Wait(ctx, time.Now().Add(stepPatience), func(ctx context.Context) (string, error) {
		if last = e.checkCurrent(ctx); last != nil {
			return "", last
		}
		written, last = write(ctx, e.Client, e.id, step, kube.Real)
		// An answer that never came may have been a yes, and a step of two requests may be half done.
		isUncertain := kube.Transient(last) || last != nil && step.Body != nil && (step.Inherited != nil || step.Edit)
		e.reversible = e.reversible && !isUncertain
		if last != nil && e.late[key] && e.awaitsAnother(step.Object, last) {
			return "the server to accept " + step.Object.String(), nil
		}
		return "", last
	})
	switch {
	case err != nil && errors.Is(last, ctx.Err()):
		return last
	case err != nil:
		return errors.Join(last, ctx.Err())
	}
	e.taken[key] = takenStep{step, written}
	switch {
	case step.Reused != nil:
	case key != e.key() && (step.Action == diff.Create || step.Action == diff.Rotate):
		e.created = append(e.created, state.EntryOf(written))
	default:
		// Once the Cluster exists, only its deletion can remove what the providers make for it.
		e.reversible = false
	}
	if e.Cluster == nil && key == e.key() {
		e.Cluster, err = workload.Open(ctx, e.Client, e.Namespace, e.Name)
	}
	return err
}

// replan plans again, after a question, a wait or someone else's edit. What that plan would destroy beyond the one
// that was shown has no consent, so it stops the run.
func (e *execution) replan(ctx context.Context) error {
	if err := e.checkCurrent(ctx); err != nil {
		return err
	}
	now, err := workload.Open(ctx, e.Client, e.Namespace, e.Name)
	switch {
	case e.Cluster == nil && errors.Is(err, workload.ErrNotFound):
	case err != nil:
		return err
	case e.Cluster == nil && !kube.Owned(now.Object), e.Cluster != nil && now.GetUID() != e.Cluster.GetUID():
		return fmt.Errorf("someone else has made a cluster %s meanwhile", e.Name)
	}
	e.Cluster, e.request.Inventory = now, e.inventory()
	if err := e.makePlan(ctx); err != nil {
		return err
	}
	if reasons := slices.Concat(e.Refusals, e.Conflicts); len(reasons) > 0 {
		return listed("cluster "+e.Name+" was changed meanwhile", reasons)
	}
	if more := e.Beyond(e.shown); more != "" {
		return fmt.Errorf("cluster %s was changed meanwhile, so that the change now also %s", e.Name, more)
	}
	e.Warn()
	return nil
}

// checkStands fails if someone has taken the change back during the wait, which then ended for another change.
func (e *execution) checkStands(ctx context.Context) error {
	if e.Next != nil {
		record, err := (&state.Store{Client: e.Client, Namespace: e.Namespace, Cluster: e.Name}).Load(ctx)
		if err != nil {
			return err
		}
		if record == nil || !record.Latest().Equal(e.Next) {
			return e.store.Overtaken()
		}
	}
	for key, step := range e.taken {
		if step.Action != diff.Update || key.Group != kinds.CoreGroup && key != contract.ControlPlaneOf(e.Cluster.Object) {
			continue
		}
		now, err := e.Client.Live(ctx, step.written)
		if err != nil {
			return err
		}
		if now == nil {
			return fmt.Errorf("someone has deleted %s meanwhile", key)
		}
		if path, isUndone := step.UndoneIn(step.written, now); isUndone {
			return fmt.Errorf("someone has changed %s of %s again meanwhile", plan.PathText(path), key)
		}
	}
	return nil
}

// explainFailure takes back a run that has only added objects, and else says how to go on.
func (e *execution) explainFailure(ctx context.Context, cause error) error {
	switch {
	case errors.Is(cause, state.ErrOvertaken):
		// The record, and with it all that this run made, is now the other run's.
		return cause
	case !e.reversible || ctx.Err() != nil:
		return fmt.Errorf("%w; the same command goes on from here", cause)
	}
	if err := e.undo(ctx); err != nil {
		return errors.Join(cause, err)
	}
	return e.refusal(cause)
}

func (e *execution) report() {
	switch {
	case e.creating:
		e.Client.Notify.Stepf("Created cluster %s in namespace %s.", e.Name, e.Namespace)
	case e.shown.IsEmpty() && len(e.shown.Warnings) > 0:
		e.Client.Notify.Stepf("No object of cluster %s was changed.", e.Name)
	case e.shown.IsEmpty():
		e.Client.Notify.Stepf("Cluster %s needs no change.", e.Name)
	default:
		e.Client.Notify.Stepf("Changed cluster %s.", e.Name)
	}
}
