// Package move takes clusters from one management cluster to another, directly or through a backup.
package move

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/workload"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A snapshot holds all that some clusters consist of.
type snapshot struct {
	// objects has each owner before what it owns, and held has them by their keys.
	objects []*manifest.Object
	held    manifest.Index
	// own marks those that a move takes off the source. The others are for every namespace, or in another one.
	own map[manifest.Key]bool
}

// read takes a snapshot of a namespace, or for "" of all, and changes nothing.
func read(ctx context.Context, client *kube.Client, namespace string, isPaused bool) (*snapshot, error) {
	if err := workload.CheckCore(client); err != nil {
		return nil, err
	}
	if !client.Serves(clusterv1.GroupVersion.WithKind(kinds.Cluster.Kind)) {
		return nil, fmt.Errorf("%s does not serve %s; upgrade its providers first", client.Place(), clusterv1.GroupVersion)
	}
	s := &snapshot{own: map[manifest.Key]bool{}}
	from := &end{list: client.List, get: client.Get, awaitsRelease: isPaused, deleted: func(key manifest.Key) {
		s.own[key] = isIn(key, namespace)
	}}
	to := &end{list: client.List, create: func(_ context.Context, object *manifest.Object) (*manifest.Object, error) {
		s.objects = append(s.objects, object)
		return object, nil
	}}
	if err := runMover(ctx, from, to, namespace); err != nil {
		return nil, err
	}
	s.held = manifest.NewIndex(s.objects)
	if err := s.checkComplete(ctx, client, namespace); err != nil {
		return nil, err
	}
	if err := s.addApplied(ctx, client, namespace); err != nil {
		return nil, err
	}
	return s, s.addNamed(ctx, client)
}

// isIn reports whether an object is in a namespace, or for "" in any.
func isIn(key manifest.Key, namespace string) bool {
	return key.Namespace != "" && (namespace == "" || key.Namespace == namespace)
}

// add adds an object that the mover has left out, without the owners that the snapshot lacks.
func (s *snapshot) add(object *manifest.Object, isOwn bool) {
	key := object.Key()
	if s.held[key] != nil {
		return
	}
	object.SetOwnerReferences(slices.DeleteFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return !slices.ContainsFunc(s.objects, func(other *manifest.Object) bool { return other.GetUID() == owner.UID })
	}))
	s.objects, s.held[key], s.own[key] = append(s.objects, object), object, isOwn
}

// checkComplete finds what the mover leaves out without a word: a kind whose CRD lacks clusterctl's label, and
// all below an object with an owner of such a kind.
func (s *snapshot) checkComplete(ctx context.Context, client *kube.Client, namespace string) error {
	clusters, err := workload.List(ctx, client, namespace, "")
	for _, cluster := range clusters {
		for _, part := range slices.Concat([]*manifest.Object{cluster.Object}, cluster.Groups(), cluster.Machines) {
			for _, key := range []manifest.Key{part.Key(), contract.InfrastructureOf(part)} {
				isTemplate := part.GroupKind() != kinds.Cluster && part.GroupKind() != kinds.Machine && key != part.Key()
				if key.Name != "" && s.held[key] == nil && !isTemplate && !part.IsDeleting() {
					return fmt.Errorf("%s of cluster %s would be left behind: it is missing or new, it has an owner "+
						"that is no part of the cluster, or neither lcm nor clusterctl installed its CRD", key, cluster.GetName())
				}
			}
		}
	}
	return err
}

// addApplied adds the records, and the objects that lcm applied and that no Cluster owns.
func (s *snapshot) addApplied(ctx context.Context, client *kube.Client, namespace string) error {
	for _, cluster := range s.clusters() {
		store := &state.Store{Client: client, Namespace: cluster.GetNamespace(), Cluster: cluster.GetName()}
		record, err := store.Load(ctx)
		if err != nil {
			return err
		}
		if record == nil {
			continue
		}
		secrets, err := store.Secrets(ctx)
		if err != nil {
			return err
		}
		for _, secret := range secrets {
			s.add(secret, true)
		}
		for _, entry := range record.InventoryOn(cluster) {
			if s.held[entry.Key()] != nil {
				continue
			}
			live, err := client.Get(ctx, kube.Any(entry.Key().GroupKind), entry.Namespace, entry.Name)
			if err != nil {
				return err
			}
			if live != nil {
				s.add(live, entry.Owns(live) && isIn(live.Key(), namespace))
			}
		}
	}
	return nil
}

func (s *snapshot) clusters() []*manifest.Object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(object *manifest.Object) bool { return object.GroupKind() != kinds.Cluster })
}

// unsettled names the clusters and machines that are on their way in or out. A copy has no status, and their
// controllers could not work it out again.
func (s *snapshot) unsettled() (err error) {
	for _, object := range s.objects {
		name := object.String() + " in namespace " + object.GetNamespace()
		switch kind := object.GroupKind(); {
		case kind != kinds.Cluster && kind != kinds.Machine:
		case object.IsDeleting():
			err = errors.Join(err, fmt.Errorf("%s is being deleted", name))
		case kind == kinds.Cluster && !(&contract.Cluster{Object: object}).Initialized():
			err = errors.Join(err, fmt.Errorf("%s has no control plane yet", name))
		case kind == kinds.Machine && object.Text("status", "nodeRef", "name") == "":
			err = errors.Join(err, fmt.Errorf("%s has no node yet", name))
		}
	}
	return err
}
