package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// patience is how long one object's write is repeated, while a webhook is down or its cache is behind.
const patience = 30 * time.Second

var (
	errGone    = errors.New("is gone")
	errResumed = errors.New("someone has resumed")
)

// edit changes the live object of an entry. It returns errGone if there is none, or another than the entry's.
func edit(ctx context.Context, client *kube.Client, entry state.Entry, change func(*manifest.Object)) (result *manifest.Object, err error) {
	err = client.Wait(ctx, time.Now().Add(patience), func(ctx context.Context) (string, error) {
		live, err := client.Get(ctx, schema.FromAPIVersionAndKind(entry.APIVersion, entry.Kind), entry.Namespace, entry.Name)
		switch {
		case err != nil:
			return "", err
		case live == nil, entry.UID != "" && entry.UID != live.GetUID():
			return "", fmt.Errorf("%s %w", describe(entry.Key()), errGone)
		}
		result, err = client.Edit(ctx, live, change)
		if errors.Is(err, kube.ErrChanged) {
			return live.String() + " to settle", nil
		}
		return "", err
	})
	return result, err
}

func ignoreGone(err error) error {
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

// movingAnnotation says that lcm has paused a Cluster. It holds the ID of the management cluster that is to have it.
const movingAnnotation = "lcm." + kinds.CoreGroup + "/moving-to"

// wasFalse follows that ID if the Cluster had spec.paused: false, which it gets back.
const wasFalse = ",paused=false"

// Destination returns the ID of the management cluster to which a Cluster is on its way, or "".
func Destination(cluster *manifest.Object) string {
	return strings.TrimSuffix(cluster.GetAnnotations()[movingAnnotation], wasFalse)
}

func pause(cluster *manifest.Object, destination string) {
	if Destination(cluster) == "" {
		if (manifest.Path{"spec", "paused"}).In(cluster.Object) == false {
			destination += wasFalse
		}
		cluster.Put(destination, "metadata", "annotations", movingAnnotation)
	}
	cluster.Put(true, "spec", "paused")
}

// unpause ends lcm's own pause, and no other.
func unpause(cluster *manifest.Object) {
	switch mark := cluster.GetAnnotations()[movingAnnotation]; {
	case mark == "":
		return
	case strings.HasSuffix(mark, wasFalse):
		cluster.Put(false, "spec", "paused")
	default:
		unstructured.RemoveNestedField(cluster.Object, "spec", "paused")
	}
	unstructured.RemoveNestedField(cluster.Object, "metadata", "annotations", movingAnnotation)
}

// resume unpauses the Clusters among some entries.
func resume(ctx context.Context, client *kube.Client, entries []state.Entry) (err error) {
	for _, entry := range entries {
		if entry.Key().GroupKind == kinds.Cluster {
			_, failure := edit(ctx, client, entry, unpause)
			err = errors.Join(err, ignoreGone(failure))
		}
	}
	return err
}

// checkPaused refuses to forget the objects of a cluster that someone has resumed by hand, whose machines would be destroyed.
func checkPaused(ctx context.Context, client *kube.Client, entries []state.Entry) error {
	for _, entry := range entries {
		if entry.Key().GroupKind != kinds.Cluster {
			continue
		}
		live, err := client.Get(ctx, kube.Any(kinds.Cluster), entry.Namespace, entry.Name)
		if err != nil {
			return stillPaused(err)
		}
		if live != nil && (entry.UID == "" || live.GetUID() == entry.UID) && !contract.IsPaused(live) {
			return fmt.Errorf("%w cluster %s on %s in the middle of a move or a restore; check that its machines are unchanged, "+
				"set its spec.paused again, and repeat the command", errResumed, entry.Name, client.Place())
		}
	}
	return nil
}

// CheckNotMoving refuses a Cluster that a move or a restore has paused.
func CheckNotMoving(cluster *manifest.Object) error {
	if Destination(cluster) != "" {
		return movingError(cluster)
	}
	return nil
}

func movingError(cluster *manifest.Object) error {
	return fmt.Errorf("cluster %s is on its way to another management cluster; first finish that move or, if its target is "+
		"gone for good, remove the Cluster's spec.paused and its annotation %s", cluster.GetName(), movingAnnotation)
}

// forget deletes objects, the last first, and keeps their controllers from deleting what they stand for. So each
// object's Cluster is still there, and paused, while its finalizers are taken off.
func forget(ctx context.Context, client *kube.Client, entries []state.Entry) error {
	for _, entry := range slices.Backward(entries) {
		if isFoundation(entry.Key().GroupKind) {
			continue
		}
		if err := ignoreGone(forgetOne(ctx, client, entry)); err != nil {
			return err
		}
	}
	return nil
}

func forgetOne(ctx context.Context, client *kube.Client, entry state.Entry) error {
	return client.Wait(ctx, time.Now().Add(patience), func(ctx context.Context) (string, error) {
		live, err := edit(ctx, client, entry, func(latest *manifest.Object) {
			latest.Put("", "metadata", "annotations", clusterctlv1.DeleteForMoveAnnotation)
		})
		if err != nil {
			return "", err
		}
		// A webhook refuses to delete a class until its cache has seen the last Cluster go.
		if err := client.Delete(ctx, live, kube.Real); err != nil {
			return fmt.Sprintf("the server to delete %s (%v)", live, err), nil
		}
		_, err = edit(ctx, client, state.EntryOf(live), func(latest *manifest.Object) { latest.SetFinalizers(nil) })
		return "", err
	})
}

// disown takes the owners that are deleted off the objects that stay, which the garbage collector would delete with them.
func disown(ctx context.Context, client *kube.Client, kept, deleted []state.Entry) error {
	isDeleted := func(owner metav1.OwnerReference) bool {
		return slices.ContainsFunc(deleted, func(entry state.Entry) bool { return entry.UID == owner.UID })
	}
	for _, entry := range kept {
		_, err := edit(ctx, client, entry, func(latest *manifest.Object) {
			latest.SetOwnerReferences(slices.DeleteFunc(latest.GetOwnerReferences(), isDeleted))
		})
		if ignoreGone(err) != nil {
			return err
		}
	}
	return nil
}
