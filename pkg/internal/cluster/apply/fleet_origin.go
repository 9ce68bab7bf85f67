package apply

import (
	"context"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/message"
)

// originAnnotation on the Secret of a cluster's record names the last fleet that applied it. There it is in no plan, and
// it moves with the cluster.
const originAnnotation = "lcm.cluster.x-k8s.io/fleet"

// originPatience bounds the write of that annotation, which also follows an interrupt.
const originPatience = 5 * time.Second

func recordSecret(ctx context.Context, client *kube.Client, cluster types.NamespacedName) (*manifest.Object, error) {
	return client.Get(ctx, kube.Any(kinds.Secret), cluster.Namespace, state.SecretName(cluster.Name))
}

// noteOrigin notes the member's fleet beside its record, if it has one.
func (m *Member) noteOrigin(ctx context.Context, client *kube.Client) {
	if m.Origin == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), originPatience)
	defer cancel()
	secret, err := recordSecret(ctx, client, m.NamespacedName)
	if secret != nil && secret.GetAnnotations()[originAnnotation] != m.Origin {
		_, err = client.Edit(ctx, secret, func(latest *manifest.Object) {
			latest.Put(m.Origin, "metadata", "annotations", originAnnotation)
		})
	}
	if err != nil {
		client.Notify.Warnf("the fleet of cluster %s is not noted until the next run: %v", m.NamespacedName, err)
	}
}

// WarnOfDeparted names the clusters that a fleet has applied, and that are not among its planned members.
func WarnOfDeparted(ctx context.Context, snapshot *kube.Client, members []*Member) {
	origin := members[0].Origin
	if origin == "" {
		return
	}
	others, err := otherClusters(ctx, snapshot, members)
	for _, cluster := range others {
		// A record that this user may not read is not of their fleet.
		if secret, _ := recordSecret(ctx, snapshot, cluster); secret != nil && secret.GetAnnotations()[originAnnotation] == origin {
			snapshot.Notify.Warnf("%scluster %s has left the fleet %s, and still runs; "+
				"`lcm cluster delete %s -n %s` deletes it", message.NotePrefix, cluster, origin, cluster.Name, cluster.Namespace)
		}
	}
	if err != nil {
		snapshot.Notify.Warnf("%sit is not known whether a cluster has left the fleet: %v", message.NotePrefix, err)
	}
}

// otherClusters returns the clusters that no member stands for, and that are not being deleted. For a user who may not
// list all, it looks in the members' namespaces.
func otherClusters(ctx context.Context, client *kube.Client, members []*Member) (others []types.NamespacedName, _ error) {
	isGiven, namespaces := map[types.NamespacedName]bool{}, []string{}
	for _, m := range members {
		isGiven[m.NamespacedName], namespaces = true, append(namespaces, m.Namespace)
		// One file may be applied to several namespaces, so such an entry stands for its name in each.
		if !m.HasOwnNamespace {
			isGiven[types.NamespacedName{Name: m.Name}] = true
		}
	}
	clusters, err := client.List(ctx, kube.Any(kinds.Cluster), "", "")
	if apierrors.IsForbidden(err) {
		for _, namespace := range slices.Compact(slices.Sorted(slices.Values(namespaces))) {
			var more []*manifest.Object
			if more, err = client.ListPermitted(ctx, kinds.Cluster, namespace, ""); err != nil {
				break
			}
			clusters = append(clusters, more...)
		}
	}
	for _, cluster := range clusters {
		key := types.NamespacedName{Namespace: cluster.GetNamespace(), Name: cluster.GetName()}
		if !isGiven[key] && !isGiven[types.NamespacedName{Name: key.Name}] && !cluster.IsDeleting() {
			others = append(others, key)
		}
	}
	return others, err
}
