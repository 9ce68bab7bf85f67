package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

const (
	// stepPatience is how long a step waits for a webhook that is down, or whose cache lacks a new object.
	stepPatience = 20 * time.Second
	// maxReplans bounds the contest with someone who keeps changing an object.
	maxReplans = 20
)

// An execution is a Change on its way.
type execution struct {
	Change
	deadline time.Time
	// first is the plan that the user saw.
	first    *plan.Plan
	creating bool
	done     map[manifest.Key]bool
	// created holds the objects that this run has made.
	created []*manifest.Object
	// reversible says that deleting those would take the whole run back.
	reversible bool
}

// Run carries the plan out, and then waits for a state unless that is "". Before each step the record says what
// the cluster is to become, and every step can be repeated, so the next run finishes one that was cut short.
func (c *Change) Run(ctx context.Context, waitFor string, deadline time.Time) error {
	if err := c.Blocked(); err != nil {
		return err
	}
	e := &execution{
		Change: *c, deadline: deadline, first: c.Plan, creating: c.Cluster == nil,
		done: map[manifest.Key]bool{}, reversible: true,
	}
	defer func() { c.Cluster = e.Cluster }()
	if err := e.prepareNamespaces(ctx); err != nil {
		return err
	}
	if err := e.takeSteps(ctx); err != nil {
		return e.explainFailure(ctx, err)
	}
	if err := e.save(ctx, false); err != nil {
		return err
	}
	e.report()
	if waitFor != "" {
		if err := e.Cluster.Await(ctx, waitFor, deadline); err != nil {
			return err
		}
		e.client.Notify.Stepf("Cluster %s is %s.", e.Name, waitFor)
	}
	return e.sweep(ctx, waitFor == workload.UpToDate)
}

// prepareNamespaces makes the missing namespaces, and has the server try the objects in them. They stay after
// a failure, since another run may have begun to use them.
func (e *execution) prepareNamespaces(ctx context.Context) error {
	made := false
	for name, isMissing := range e.missingNamespaces(ctx) {
		if !isMissing {
			continue
		}
		namespace := manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind})
		namespace.SetName(name)
		if _, err := e.client.Create(ctx, namespace, kube.Real); err != nil && !apierrors.IsAlreadyExists(err) {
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
	if len(e.Steps) == 0 {
		return nil
	}
	if err := e.save(ctx, true); err != nil {
		return err
	}
	passed := plan.ControlPlane
	for replans := 0; ; {
		step, found := e.nextStep()
		if !found {
			return nil
		}
		var err error
		if step.Stage > passed {
			passed = step.Stage
			err = e.enter(ctx, step.Stage)
		} else {
			err = e.take(ctx, step)
		}
		if errors.Is(err, errOutdated) && replans < maxReplans {
			replans++
			err = e.replan(ctx)
		}
		if errors.Is(err, errOutdated) {
			return fmt.Errorf("%s %w", step.Object, err)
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
			if !e.done[key] && (late || !e.creating || !e.late[key] || key == e.key()) {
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
	var last error
	err := e.client.Wait(ctx, time.Now().Add(stepPatience), func(ctx context.Context) (string, error) {
		last = e.write(ctx, step, kube.Real)
		if last != nil && e.late[key] && e.awaitsAnother(step.Object, last) {
			return "the server to accept " + step.Object.String(), nil
		}
		return "", last
	})
	if err != nil {
		// An answer that never came may have been a yes.
		e.reversible = e.reversible && !kube.Transient(last) && ctx.Err() == nil
		return errors.Join(last, ctx.Err())
	}
	e.done[key] = true
	switch {
	case step.Action == plan.Create, step.Action == plan.Rotate && (step.Body != nil || step.Inherited != nil):
		e.created = append(e.created, step.Object)
	case !e.creating && step.Action != plan.Rotate:
		e.reversible = false
	}
	if e.Cluster == nil && key == e.key() {
		e.Cluster, err = workload.Open(ctx, e.client, e.Namespace, e.Name)
	}
	return err
}

// replan plans again, after a wait or after someone else's edit. What is new in that plan was never confirmed, so it stops the run.
func (e *execution) replan(ctx context.Context) (err error) {
	if e.Cluster != nil {
		e.Cluster, err = e.Cluster.Reopen(ctx)
		if err != nil {
			return err
		}
	}
	e.request.Inventory = e.Inventory
	if err := e.makePlan(ctx); err != nil {
		return err
	}
	if reasons := slices.Concat(e.Refusals, e.Conflicts); len(reasons) > 0 {
		return fmt.Errorf("cluster %s was changed meanwhile:\n  %s", e.Name, strings.Join(reasons, "\n  "))
	}
	for _, step := range e.Steps {
		planned := slices.ContainsFunc(e.first.Steps, func(other plan.Step) bool { return other.Object.Key() == step.Object.Key() })
		if step.Action == plan.Delete && !planned {
			return fmt.Errorf("cluster %s was changed meanwhile, so that %s would be deleted too", e.Name, step.Object)
		}
	}
	e.Warn()
	return e.save(ctx, true)
}

// save writes the record, with the next revision as the pending or as the applied one.
func (e *execution) save(ctx context.Context, pending bool) error {
	var record state.Cluster
	if e.Record != nil {
		record = *e.Record
	}
	record.Scaled = e.scaled
	switch {
	case e.Next == nil && (e.Record == nil || pending):
		return nil
	case e.Next == nil:
		// A scale changes only Scaled.
	case pending:
		record = record.Begin(e.Next, e.Inventory)
	default:
		record.Applied, record.Pending, record.Attempted = e.Next, nil, nil
		record.Inventory = slices.DeleteFunc(slices.Clone(e.Inventory), e.deletes)
	}
	return e.store.Save(ctx, record, e.owner())
}

func (e *execution) deletes(entry plan.Entry) bool {
	return slices.ContainsFunc(e.Steps, func(step plan.Step) bool { return step.Action == plan.Delete && step.Object.Key() == entry.Key() })
}

func (e *execution) owner() *manifest.Object {
	if e.Cluster == nil {
		return nil
	}
	return e.Cluster.Object
}

// explainFailure takes back a run that has only added objects, and else says how to go on.
func (e *execution) explainFailure(ctx context.Context, cause error) error {
	if !e.reversible || ctx.Err() != nil {
		return fmt.Errorf("%w; the same command goes on from here", cause)
	}
	if err := e.takeBack(ctx); err != nil {
		return errors.Join(cause, err)
	}
	if e.creating {
		e.Cluster = nil
	}
	return message.Reword(cause, e.explain([]string{cause.Error()}))
}

func (e *execution) report() {
	switch {
	case e.creating:
		e.client.Notify.Stepf("Created cluster %s in namespace %s.", e.Name, e.Namespace)
	case len(e.first.Steps) == 0 && len(e.first.Warnings) > 0:
		e.client.Notify.Stepf("No object of cluster %s was changed.", e.Name)
	case len(e.first.Steps) == 0:
		e.client.Notify.Stepf("Cluster %s needs no change.", e.Name)
	default:
		e.client.Notify.Stepf("Changed cluster %s.", e.Name)
	}
}
