package state

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// A Store reads and writes the record of one cluster.
type Store struct {
	Client             *kube.Client
	Namespace, Cluster string
	// head is the Secret as it was last read or written.
	head *manifest.Object
}

// Load returns the record, or nil if there is none.
func (s *Store) Load(ctx context.Context) (_ *Cluster, err error) {
	get := func(name string) (*manifest.Object, error) {
		return s.Client.Get(ctx, kube.Any(kinds.Secret), s.Namespace, name)
	}
	s.head, err = get(SecretName(s.Cluster))
	if s.head == nil {
		return nil, err
	}
	record, err := DecodeCluster(s.head, get)
	if err != nil {
		return nil, err
	}
	return &record, nil
}

// Save writes a record, unless another run has written one since Load. The owner, which may be nil, is
// the live Cluster: the record is deleted and moved with it.
func (s *Store) Save(ctx context.Context, record Cluster, owner *manifest.Object) error {
	secrets := record.Secrets(s.Namespace, s.Cluster)
	if owner != nil {
		for _, secret := range secrets {
			secret.SetOwnerReferences([]metav1.OwnerReference{
				{APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID()},
			})
		}
	}
	head := secrets[len(secrets)-1]
	if s.head != nil && sameData(s.head, head) && (owner == nil || s.head.HasOwner(owner)) {
		return nil
	}
	for _, part := range secrets[:len(secrets)-1] {
		if _, err := s.Client.Apply(ctx, part, kube.Real); err != nil {
			return err
		}
	}
	if err := s.writeHead(ctx, head); err != nil {
		return err
	}
	return s.deleteExcept(ctx, secrets)
}

func (s *Store) writeHead(ctx context.Context, head *manifest.Object) error {
	latest, err := s.Client.Live(ctx, head)
	var written *manifest.Object
	switch {
	case err != nil:
	case latest == nil:
		written, err = s.Client.Create(ctx, head, kube.Real)
	case s.head == nil || !sameData(latest, s.head):
		return s.overtaken()
	default:
		// Others may have labelled it, such as for a backup.
		latest.Object["data"] = head.Object["data"]
		latest.SetOwnerReferences(head.GetOwnerReferences())
		for name, value := range head.GetLabels() {
			latest.Put(value, "metadata", "labels", name)
		}
		written, err = s.Client.Update(ctx, latest, kube.Real)
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return s.overtaken()
	}
	if err == nil {
		s.head = written
	}
	return err
}

// CheckCurrent fails if another run has written the record since this one last did.
func (s *Store) CheckCurrent(ctx context.Context) error {
	latest, err := s.Client.Live(ctx, s.head)
	if err == nil && (latest == nil || !sameData(latest, s.head)) {
		return s.overtaken()
	}
	return err
}

func (s *Store) overtaken() error {
	return fmt.Errorf("another run has changed cluster %s meanwhile; see `lcm cluster get %[1]s`, and run again", s.Cluster)
}

// Delete removes the record.
func (s *Store) Delete(ctx context.Context) error { return s.deleteExcept(ctx, nil) }

func (s *Store) deleteExcept(ctx context.Context, keep []*manifest.Object) error {
	secrets, err := s.Client.ListPermitted(ctx, kinds.Secret, s.Namespace, ClusterLabel+"="+s.Cluster)
	for _, secret := range secrets {
		if !slices.ContainsFunc(keep, func(other *manifest.Object) bool { return other.GetName() == secret.GetName() }) {
			err = errors.Join(err, s.Client.Delete(ctx, secret, kube.Real))
		}
	}
	return err
}

func sameData(a, b *manifest.Object) bool {
	differs := func(name string) bool { return a.Text("data", name) != b.Text("data", name) }
	return !slices.ContainsFunc([]string{v1Key, dataKey, partsKey}, differs)
}
