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

// ErrOvertaken says that the record is not as this run last read or wrote it.
var ErrOvertaken = errors.New("another run has changed cluster")

// A Store reads and writes the record of one cluster. It changes and deletes only the record that it last saw.
type Store struct {
	Client             *kube.Client
	Namespace, Cluster string
	// head is the Secret as it was last read or written, and record its content.
	head   *manifest.Object
	record Cluster
}

func (s *Store) get(ctx context.Context, name string) (*manifest.Object, error) {
	return s.Client.Get(ctx, kube.Any(kinds.Secret), s.Namespace, name)
}

// Load returns the record, or nil if there is none.
func (s *Store) Load(ctx context.Context) (_ *Cluster, err error) {
	s.head, err = s.get(ctx, SecretName(s.Cluster))
	if s.head == nil {
		return nil, err
	}
	s.record, err = DecodeCluster(s.head, func(name string) (*manifest.Object, error) { return s.get(ctx, name) })
	if errors.Is(err, ErrDamaged) {
		// A run that has just written a new record deletes the parts of the old one.
		if _, changed := s.current(ctx); changed != nil {
			return nil, changed
		}
	}
	if err != nil {
		return nil, err
	}
	return new(s.record), nil
}

// CheckCurrent fails with ErrOvertaken if another run has written or deleted the record.
func (s *Store) CheckCurrent(ctx context.Context) error {
	_, err := s.current(ctx)
	return err
}

// current returns the head as it is now, which may have labels that others added, such as for a backup.
func (s *Store) current(ctx context.Context) (*manifest.Object, error) {
	latest, err := s.get(ctx, SecretName(s.Cluster))
	switch {
	case err != nil:
		return nil, err
	case (latest == nil) != (s.head == nil), latest != nil && !sameData(latest, s.head):
		return nil, s.Overtaken()
	}
	return latest, nil
}

// Overtaken returns the error that says that another run has changed the cluster.
func (s *Store) Overtaken() error {
	return fmt.Errorf("%w %s meanwhile; see `lcm cluster get %[2]s`, and run again", ErrOvertaken, s.Cluster)
}

// Save writes a record. The owner, which may be nil, is the live Cluster: the record is deleted and moved with it.
func (s *Store) Save(ctx context.Context, record Cluster, owner *manifest.Object) error {
	var owners []metav1.OwnerReference
	if owner != nil {
		owners = append(owners, owner.AsOwner())
	}
	latest, err := s.current(ctx)
	if err != nil {
		return err
	}
	isWritten := latest != nil && latest.Text("data", dataKey) != "" && sameJSON(s.record, record)
	if isWritten && (owner == nil && len(latest.GetOwnerReferences()) == 0 || owner != nil && latest.HasOwner(owner)) {
		return nil
	}
	// Whoever wrote these parts started from an earlier head, so after this write no record can name them.
	outdated, err := s.parts(ctx)
	if err != nil {
		return err
	}
	written, err := s.write(ctx, latest, record, owners)
	if errors.Is(err, kube.ErrChanged) || apierrors.IsAlreadyExists(err) || latest != nil && apierrors.IsNotFound(err) {
		return s.Overtaken()
	}
	if err != nil {
		return err
	}
	s.head, s.record = written, record
	return s.deleteAll(ctx, outdated)
}

// write stores the parts and then the head, so that the head never names a part that is missing.
func (s *Store) write(
	ctx context.Context, latest *manifest.Object, record Cluster, owners []metav1.OwnerReference,
) (*manifest.Object, error) {
	writeParts := func() (head *manifest.Object, err error) {
		secrets := record.Secrets(s.Namespace, s.Cluster)
		for i, secret := range secrets {
			secret.SetOwnerReferences(owners)
			if i < len(secrets)-1 && err == nil {
				_, err = s.Client.Create(ctx, secret, kube.Real)
			}
		}
		return secrets[len(secrets)-1], err
	}
	if latest == nil {
		head, err := writeParts()
		if err != nil {
			return nil, err
		}
		return s.Client.Create(ctx, head, kube.Real)
	}
	// Each attempt writes its parts anew: a run that came between two attempts may have deleted the earlier ones.
	return s.Client.Write(ctx, kube.Write{Seen: latest, Edit: func(live *manifest.Object) error {
		head, err := writeParts()
		live.Object["data"] = head.Object["data"]
		live.SetOwnerReferences(owners)
		for name, value := range head.GetLabels() {
			live.Put(value, "metadata", "labels", name)
		}
		return err
	}}, kube.Real)
}

// CheckNotReplaced is CheckCurrent for a record that the garbage collector may have deleted with its Cluster.
func (s *Store) CheckNotReplaced(ctx context.Context) error {
	_, err := s.unreplaced(ctx)
	return err
}

func (s *Store) unreplaced(ctx context.Context) (*manifest.Object, error) {
	latest, err := s.get(ctx, SecretName(s.Cluster))
	if latest != nil && (s.head == nil || !sameData(latest, s.head)) {
		return nil, s.Overtaken()
	}
	return latest, err
}

// Delete removes the record, if it is still there.
func (s *Store) Delete(ctx context.Context) error {
	parts, err := s.parts(ctx)
	if err != nil || s.head == nil {
		return err
	}
	latest, err := s.unreplaced(ctx)
	if latest != nil {
		err = s.Client.Delete(ctx, latest, kube.Real)
	}
	if errors.Is(err, kube.ErrChanged) {
		return s.Overtaken()
	}
	if err != nil {
		return err
	}
	s.head = nil
	return s.deleteAll(ctx, parts)
}

// Secrets returns the objects of the record that was last loaded.
func (s *Store) Secrets(ctx context.Context) ([]*manifest.Object, error) {
	parts, err := s.parts(ctx)
	return append(parts, s.head), err
}

// parts returns the record's Secrets other than the head, with any that a run left when it was cut short.
func (s *Store) parts(ctx context.Context) ([]*manifest.Object, error) {
	secrets, err := s.Client.ListPermitted(ctx, kinds.Secret, s.Namespace, ClusterLabel+"="+s.Cluster)
	return slices.DeleteFunc(secrets, func(secret *manifest.Object) bool { return secret.GetName() == SecretName(s.Cluster) }), err
}

func (s *Store) deleteAll(ctx context.Context, secrets []*manifest.Object) (err error) {
	for _, secret := range secrets {
		err = errors.Join(err, s.Client.Delete(ctx, secret, kube.Real))
	}
	return err
}

func sameData(a, b *manifest.Object) bool {
	differs := func(name string) bool { return a.Text("data", name) != b.Text("data", name) }
	return !slices.ContainsFunc([]string{v1Key, v2Key, dataKey, partsKey}, differs)
}
