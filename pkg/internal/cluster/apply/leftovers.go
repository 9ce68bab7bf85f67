package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/usage"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A cluster's deletion needs its credentials, so what lcm applied beside the Cluster is deleted only afterwards.

// lastUsers returns the Clusters that must be gone before an object is.
func (d *Deletion) lastUsers(verdict usage.Verdict) []*manifest.Object {
	return append([]*manifest.Object{d.Cluster.Object}, verdict.After...)
}

// isCollectable reports whether the garbage collector can delete an object after those Clusters. It takes an owner
// in another namespace for one that is gone, and would delete the object at once.
func (d *Deletion) isCollectable(verdict usage.Verdict) bool {
	return !d.ownsKept[verdict.Object.Key()] && !slices.ContainsFunc(d.lastUsers(verdict), func(cluster *manifest.Object) bool {
		return cluster.GetNamespace() != verdict.Object.GetNamespace()
	})
}

// findOwnersOfKept marks the objects to delete that the garbage collector would not delete alone.
func (d *Deletion) findOwnersOfKept(ctx context.Context) error {
	d.ownsKept = map[manifest.Key]bool{}
	for _, verdict := range d.Verdicts {
		if verdict.Reason != "" || d.Cluster == nil || d.isPart(verdict.Object) {
			continue
		}
		owned, err := namedAndOwned(ctx, d.Client, verdict.Object)
		if err != nil {
			return err
		}
		d.ownsKept[verdict.Object.Key()] = slices.ContainsFunc(owned, func(key manifest.Key) bool { return !d.deletes(key) })
	}
	return nil
}

func (d *Deletion) deletes(key manifest.Key) bool {
	return slices.ContainsFunc(d.Verdicts, func(verdict usage.Verdict) bool { return verdict.Object.Key() == key && verdict.Reason == "" })
}

// isBound reports whether an object is deleted with the Cluster, whatever lcm does: it is one of its parts, or has no other
// owner than those. Until a deletion has begun, controllers put such an owner back as soon as it is taken off.
func (d *Deletion) isBound(object *manifest.Object) bool {
	if d.isPart(object) {
		return true
	}
	isOwn := func(owner metav1.OwnerReference) bool {
		return owner.UID == d.Cluster.GetUID() || slices.ContainsFunc(d.Verdicts, func(verdict usage.Verdict) bool {
			return verdict.Object.GetUID() == owner.UID && d.isPart(verdict.Object)
		})
	}
	wasHandedOver := object.GetAnnotations()[plan.DeletedWithAnnotation] != ""
	owners := object.GetOwnerReferences()
	return len(owners) > 0 && len(slices.DeleteFunc(owners, isOwn)) == 0 && !wasHandedOver && !d.Cluster.IsDeleting()
}

// uncollected names the objects to delete that the garbage collector cannot.
func (d *Deletion) uncollected() (names []string) {
	for _, verdict := range d.Verdicts {
		if verdict.Reason == "" && !d.isCollectable(verdict) {
			names = append(names, verdict.Object.String())
		}
	}
	return names
}

// handOver makes the Cluster an owner of what is to be deleted after it, and takes the owners that are deleted
// from what stays. If something is left for lcm, the record must outlast the Cluster, for a run that goes on.
func (d *Deletion) handOver(ctx context.Context) error {
	deleted := map[types.UID]bool{d.Cluster.GetUID(): true}
	for _, verdict := range d.Verdicts {
		deleted[verdict.Object.GetUID()] = verdict.Reason == ""
	}
	isDeleted := func(owner metav1.OwnerReference) bool { return deleted[owner.UID] }
	for _, verdict := range d.Verdicts {
		var edit func(*manifest.Object) error
		switch object := verdict.Object; {
		case object.IsDeleting(), d.isPart(object):
		case verdict.Reason == "" && d.isCollectable(verdict):
			edit = d.giveTo(d.lastUsers(verdict))
		case slices.ContainsFunc(object.GetOwnerReferences(), isDeleted), object.GetAnnotations()[plan.DeletedWithAnnotation] == d.Name:
			edit = func(latest *manifest.Object) error {
				latest.SetOwnerReferences(slices.DeleteFunc(latest.GetOwnerReferences(), isDeleted))
				unstructured.RemoveNestedField(latest.Object, "metadata", "annotations", plan.DeletedWithAnnotation)
				return nil
			}
		}
		if edit == nil {
			continue
		}
		if _, err := d.Client.Write(ctx, kube.Write{Seen: verdict.Object, Edit: edit}, kube.Real); err != nil {
			return err
		}
	}
	if len(d.uncollected()) == 0 {
		return nil
	}
	return d.store.Save(ctx, *d.Record, nil)
}

// isPart reports whether core deletes an object itself, in an order that depends on its owners.
func (d *Deletion) isPart(object *manifest.Object) bool {
	key := object.Key()
	isGroup := contract.IsWorkers(key.GroupKind) && contract.ClusterName(object) == d.Name && key.Namespace == d.Namespace
	return isGroup || key == contract.ControlPlaneOf(d.Cluster.Object) || key == contract.InfrastructureOf(d.Cluster.Object)
}

func (d *Deletion) giveTo(clusters []*manifest.Object) func(*manifest.Object) error {
	return func(latest *manifest.Object) error {
		for _, cluster := range clusters {
			if !latest.HasOwner(cluster) {
				latest.SetOwnerReferences(append(latest.GetOwnerReferences(), cluster.AsOwner()))
			}
		}
		return annotate(plan.DeletedWithAnnotation, d.Name)(latest)
	}
}

// awaitClusters waits until the Cluster is gone, and the others that are being deleted and need one of its objects.
func (d *Deletion) awaitClusters(ctx context.Context, deadline time.Time) error {
	err := workload.AwaitGone(ctx, d.Client, d.Cluster.Object, deadline)
	for _, verdict := range d.Verdicts {
		for _, other := range verdict.After {
			if err == nil && verdict.Reason == "" {
				err = workload.AwaitGone(ctx, d.Client, other, deadline)
			}
		}
	}
	return err
}

// deleteLeft deletes what the Cluster has left, if still nothing uses it, and then the record.
func (d *Deletion) deleteLeft(ctx context.Context, deadline time.Time) error {
	var entries []state.Entry
	for _, verdict := range d.Verdicts {
		if verdict.Reason == "" {
			entries = append(entries, state.EntryOf(verdict.Object))
		}
	}
	err := d.Client.Wait(ctx, deadline, func(ctx context.Context) (string, error) {
		waitingFor, err := d.deleteOnce(ctx, entries)
		if errors.Is(err, kube.ErrChanged) {
			return "the objects of cluster " + d.Name + " to settle", nil
		}
		return waitingFor, err
	})
	if err != nil || d.Record == nil {
		return err
	}
	if err := d.store.Delete(ctx); err != nil || d.Cluster != nil {
		return err
	}
	return d.restoreRecord(ctx, *d.Record)
}

// deleteOnce asks for each deletion, and names an object that is not gone yet.
func (d *Deletion) deleteOnce(ctx context.Context, entries []state.Entry) (waitingFor string, err error) {
	owned, _, err := d.readOwned(ctx, entries)
	if err != nil || len(owned) == 0 && d.Cluster != nil {
		return "", err
	}
	// A new cluster of this name has a right to these objects and to the record, and the graph would take it for the old one.
	switch again, err := d.Client.Get(ctx, kube.Any(kinds.Cluster), d.Namespace, d.Name); {
	case err != nil:
		return "", err
	case again != nil:
		return "", fmt.Errorf("%w, so the rest stays", d.remade())
	}
	verdicts, err := usage.New(d.Client).Judge(ctx, usage.Unused(d.key(), owned, nil))
	if err != nil {
		return "", err
	}
	if err := d.store.CheckNotReplaced(ctx); err != nil {
		return "", err
	}
	for _, verdict := range verdicts {
		if verdict.Reason != "" && !verdict.Object.IsDeleting() {
			d.Client.Notify.Warnf("%s stays, since %s", verdict.Object, verdict.Reason)
			continue
		}
		if err := remove(ctx, d.Client, verdict.Object, kube.Real); err != nil {
			return "", err
		}
		waitingFor = "the deletion of " + verdict.Object.String()
	}
	return waitingFor, nil
}
