package apply

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// A Deletion is the plan to delete a cluster, and after it all that lcm applied for it and that nothing else uses.
type Deletion struct {
	subject
	// Impact starts with the Cluster, unless that is gone already and has only left something.
	Impact contract.Impact
	// Verdicts has one for each object of the inventory.
	Verdicts []usage.Verdict
	// ownsKept marks the objects that own one that stays, so that lcm has to delete them itself.
	ownsKept map[manifest.Key]bool
}

// Delete plans a cluster's deletion, or the rest of one that was cut short.
func Delete(ctx context.Context, client *kube.Client, namespace, name string) (*Deletion, error) {
	s, err := open(ctx, client, namespace, name)
	switch {
	case s.Cluster != nil && (apierrors.IsForbidden(err) || errors.Is(err, state.ErrDamaged)):
		client.Notify.Warnf("what lcm applied beside the Cluster stays, since its record cannot be read: %v", err)
	case err != nil:
		return nil, err
	case s.Cluster == nil && s.Record == nil:
		return nil, workload.NotFoundError(namespace, name)
	case s.Record == nil && kube.Owned(s.Cluster.Object) && !s.Cluster.IsDeleting():
		client.Notify.Warnf("what lcm applied beside the Cluster stays, since its record is missing")
	case s.Record != nil && s.Record.Latest().Manifest == nil:
		client.Notify.Warnf("what lcm applied beside the Cluster stays, since a record of version 1 does not list it; " +
			"`lcm cluster upgrade` brings the record up to date")
	}
	d := &Deletion{subject: s}
	if s.Cluster != nil {
		if err := s.checkDeletable(ctx); err != nil {
			return nil, err
		}
		d.Impact = s.Cluster.DeletionImpact()
	}
	if err := d.judgeInventory(ctx); err != nil {
		return nil, err
	}
	for _, verdict := range d.Verdicts {
		if verdict.Reason == "" {
			d.Impact.Deleted = append(d.Impact.Deleted, verdict.Object.Key())
		}
	}
	return d, nil
}

func (s subject) checkDeletable(ctx context.Context) error {
	// A paused cluster would stay as it is, and be destroyed whenever someone resumes it.
	if paused := s.Cluster.Paused(); len(paused) > 0 {
		return s.refusal(workload.PausedError(paused[0]))
	}
	if s.Cluster.IsDeleting() {
		return nil
	}
	if err := CheckUnprotected(s.Cluster); err != nil {
		return err
	}
	isSelfHosted, err := s.Cluster.IsSelfHosted(ctx)
	if isSelfHosted {
		return s.refusal(fmt.Errorf("cluster %s is the management cluster itself, whose controllers would stop halfway "+
			"and leave its infrastructure behind; `lcm management-cluster destroy` deletes it", s.Name))
	}
	if err != nil {
		return err
	}
	return s.Client.Delete(ctx, s.Cluster.Object, kube.DryRun)
}

// CheckUnprotected refuses the deletion of a cluster that is protected, or has a group that is.
func CheckUnprotected(cluster *workload.Cluster) error {
	s := subject{Namespace: cluster.GetNamespace(), Name: cluster.GetName(), Cluster: cluster}
	for _, part := range append([]*manifest.Object{cluster.Object}, cluster.Groups()...) {
		if contract.IsProtected(part) && !cluster.IsDeleting() {
			return s.refusal(s.protectedError(part))
		}
	}
	return nil
}

func (s subject) protectedError(part *manifest.Object) error {
	byHand := "remove its annotation " + contract.ProtectionAnnotation
	if part.Key() != s.key() {
		return fmt.Errorf("%s would be deleted with the cluster, and is %w; %s", part, contract.ErrProtected, byHand)
	}
	byHand = ", or if the mark was set by hand, " + byHand
	return message.WithHint(fmt.Errorf("cluster %s is %w", s.Name, contract.ErrProtected), message.Hint{
		CommandLine: fmt.Sprintf("first run `lcm cluster upgrade %s -n %s --set DELETION_PROTECTION=false`", s.Name, s.Namespace) + byHand,
		API:         "first call UpgradeCluster with DELETION_PROTECTION set to false" + byHand,
	})
}

func (d *Deletion) judgeInventory(ctx context.Context) error {
	if d.Record == nil {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(d.Record.Inventory), func(entry state.Entry) bool { return entry.Key() == d.key() })
	owned, others, err := d.readOwned(ctx, entries)
	if err != nil {
		return err
	}
	if d.Verdicts, err = usage.New(d.Client).Judge(ctx, usage.WithCluster(d.key(), owned)); err != nil {
		return err
	}
	for _, object := range others {
		d.Verdicts = append(d.Verdicts, usage.Verdict{Object: object, Reason: plan.NotOwned})
	}
	if err := d.judgeBound(); err != nil {
		return err
	}
	return d.findOwnersOfKept(ctx)
}

// judgeBound decides on the objects that should stay, and that are deleted with the Cluster all the same.
func (d *Deletion) judgeBound() error {
	var refusals []error
	for i, verdict := range d.Verdicts {
		switch object := verdict.Object; {
		case verdict.Reason == "", d.Cluster == nil, !d.isBound(object):
		case contract.IsProtected(object) && !d.Cluster.IsDeleting():
			refusals = append(refusals, d.protectedError(object))
		case verdict.Reason == plan.NotOwned, d.isPart(object):
			d.Verdicts[i].Reason = ""
		default:
			err := fmt.Errorf("%s would be deleted with the cluster, and %s; give that user a copy", object, verdict.Reason)
			refusals = append(refusals, err)
		}
	}
	if len(refusals) > 0 {
		return d.refusal(refusals...)
	}
	return nil
}

// Consent asks, which a deletion always does.
func (d *Deletion) Consent(confirm func(question string) bool) error {
	machines := contract.Impact{Machines: d.Impact.Machines}
	what := message.Count(len(d.Impact.Deleted), "object")
	if !machines.IsEmpty() {
		return Ask(confirm, fmt.Sprintf("This %s, and %s. Delete %s?", machines, what, d.describe()))
	}
	return Ask(confirm, fmt.Sprintf("This deletes %s. Delete %s?", what, d.describe()))
}

// Run deletes the cluster. Core then removes its parts in the right order, and the garbage collector the rest. With wait,
// or if the collector cannot do that, Run sees it through.
func (d *Deletion) Run(ctx context.Context, wait bool, deadline time.Time) error {
	var now *Deletion
	err := kube.Replan(func() (err error) {
		now, err = d.start(ctx)
		return err
	})
	// A deletion that was under way may have ended, and taken the record along. Any other cluster may have been moved.
	if errors.Is(err, workload.ErrNotFound) && d.Cluster != nil && d.Cluster.IsDeleting() {
		return d.deleteLeft(ctx, deadline)
	}
	if err != nil {
		return err
	}
	if now.Cluster != nil {
		d.Client.Notify.Stepf("Cluster %s is being deleted.", d.Name)
		left := now.uncollected()
		if len(left) == 0 && !wait {
			return nil
		}
		if !wait {
			d.Client.Notify.Stepf("Only lcm can delete %s afterwards, so it waits. The same command goes on after an interrupt.",
				message.List(left))
		}
		if err := now.awaitClusters(ctx, deadline); err != nil {
			return fmt.Errorf("%w; the same command goes on from here", err)
		}
	}
	return now.deleteLeft(ctx, deadline)
}

func (d *Deletion) remade() error {
	return fmt.Errorf("someone has made another cluster %s meanwhile", d.Name)
}

// start plans again, since the question may have taken long, and asks for the Cluster's deletion.
func (d *Deletion) start(ctx context.Context) (*Deletion, error) {
	now, err := Delete(ctx, d.Client, d.Namespace, d.Name)
	switch {
	case err != nil:
		return nil, err
	case now.Cluster != nil && (d.Cluster == nil || now.Cluster.GetUID() != d.Cluster.GetUID()):
		return nil, fmt.Errorf("%w, so nothing was deleted", d.remade())
	}
	if more := (contract.Impact{Machines: now.Impact.Machines}).Beyond(d.Impact); !more.IsEmpty() {
		return nil, fmt.Errorf("cluster %s was changed meanwhile, so that this now also %s; nothing was deleted", d.Name, more)
	}
	// What was to stay does, also if its user has gone since.
	for i, verdict := range now.Verdicts {
		if verdict.Reason == "" && !slices.Contains(d.Impact.Deleted, verdict.Object.Key()) {
			now.Verdicts[i].Reason = "the plan did not delete it"
		}
	}
	if err := now.findOwnersOfKept(ctx); err != nil {
		return nil, err
	}
	if now.Cluster == nil {
		return now, now.takeOver(ctx, rand.Text())
	}
	if err := now.handOver(ctx); err != nil {
		return nil, err
	}
	return now, now.Client.Delete(ctx, now.Cluster.Object, kube.Real)
}
