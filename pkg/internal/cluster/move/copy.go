package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// absentFrom returns the entries of the objects that a target lacks. It refuses a target that has one of the clusters, or
// another object under the name of one that they need.
func (s *snapshot) absentFrom(ctx context.Context, target *kube.Client) (absent []state.Entry, err error) {
	present, err := syncx.Map(kube.Requests, s.objects, func(object *manifest.Object) (*manifest.Object, error) {
		return target.Live(ctx, object)
	})
	if err != nil {
		return nil, err
	}
	var clashes error
	for i, object := range s.objects {
		switch kind := object.GroupKind(); {
		case present[i] == nil:
			entry := state.EntryOf(object)
			entry.UID = ""
			absent = append(absent, entry)
		case kind == kinds.Cluster:
			return nil, fmt.Errorf("%s already has a cluster %s in namespace %s", target.Place(), object.GetName(), object.GetNamespace())
		case kind != kinds.Namespace && !kube.Same(present[i], object):
			clashes = errors.Join(clashes, fmt.Errorf("%s has a %s with other content; delete it there, or make the two alike",
				target.Place(), describe(object.Key())))
		}
	}
	return absent, clashes
}

func describe(key manifest.Key) string {
	if key.Namespace == "" {
		return key.String()
	}
	return key.String() + " in namespace " + key.Namespace
}

// copyTo creates the absent objects on a target.
func (s *snapshot) copyTo(ctx context.Context, target *kube.Client, absent []state.Entry) error {
	isAbsent, isCopied := map[manifest.Key]bool{}, map[manifest.Key]bool{}
	for _, entry := range absent {
		isAbsent[entry.Key()] = true
	}
	create := func(ctx context.Context, object *manifest.Object) (*manifest.Object, error) {
		if isAbsent[object.Key()] {
			created, err := createCopy(ctx, target, object)
			isCopied[object.Key()] = err == nil
			return created, err
		}
		live, err := target.Live(ctx, object)
		if live == nil && err == nil {
			err = fmt.Errorf("someone has deleted %s meanwhile", object)
		}
		return live, err
	}
	if err := s.copyFoundations(ctx, target, create); err != nil {
		return err
	}
	from := &end{
		list: s.list, deleted: func(manifest.Key) {},
		get: func(_ context.Context, kind schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
			return s.held[manifest.Key{GroupKind: kind.GroupKind(), Namespace: namespace, Name: name}], nil
		},
	}
	if err := runMover(ctx, from, &end{list: s.list, create: create}, ""); err != nil {
		return err
	}
	// The source is about to lose these, and the mover skips an object without a word.
	for _, entry := range absent {
		if !isCopied[entry.Key()] {
			return fmt.Errorf("%s was not copied, since one of its owners is missing", describe(entry.Key()))
		}
	}
	return nil
}

func isFoundation(kind schema.GroupKind) bool { return kind == kinds.Namespace || kind == kinds.CRD }

// copyFoundations creates the namespaces and the CRDs, which come before all else.
func (s *snapshot) copyFoundations(
	ctx context.Context, target *kube.Client, create func(context.Context, *manifest.Object) (*manifest.Object, error),
) error {
	namespaces := map[string]bool{}
	for _, object := range s.objects {
		namespaces[object.GetNamespace()] = true
		if !isFoundation(object.GroupKind()) {
			continue
		}
		if _, err := create(ctx, object); err != nil {
			return err
		}
	}
	delete(namespaces, "")
	for name := range namespaces {
		if err := target.EnsureNamespace(ctx, name); err != nil {
			return err
		}
	}
	return target.Wait(ctx, time.Now().Add(patience), func(context.Context) (string, error) {
		for _, object := range s.objects {
			if !target.Serves(object.GroupVersionKind()) {
				return target.Place() + " to serve " + object.GetKind() + " of " + object.GetAPIVersion(), target.Rediscover()
			}
		}
		return "", nil
	})
}

// list answers the mover from the snapshot. It has a CRD for each of the snapshot's kinds, and each object is marked to be moved.
func (s *snapshot) list(_ context.Context, kind schema.GroupVersionKind, _, _ string) (found []*manifest.Object, _ error) {
	// The mover takes one version of a kind, and a snapshot may have several.
	var defined []schema.GroupKind
	for _, object := range s.objects {
		switch own := object.GroupVersionKind(); {
		case isFoundation(own.GroupKind()):
		case own.GroupKind() == kind.GroupKind():
			marked := object.Copy()
			marked.Put("", "metadata", "labels", clusterctlv1.ClusterctlMoveLabel)
			found = append(found, marked)
		case kind.GroupKind() == kinds.CRD && !slices.Contains(defined, own.GroupKind()):
			defined = append(defined, own.GroupKind())
			found = append(found, manifest.New(map[string]any{"spec": map[string]any{
				"group": own.Group, "names": map[string]any{"kind": own.Kind},
				"versions": []any{map[string]any{"name": own.Version, "storage": true}},
			}}))
		}
	}
	return found, nil
}

// createCopy creates an object with the field managers of its original, by which lcm and core tell their fields from others'.
func createCopy(ctx context.Context, target *kube.Client, original *manifest.Object) (*manifest.Object, error) {
	body := original.Copy()
	body.SetUID("")
	body.SetResourceVersion("")
	body.SetManagedFields(nil)
	delete(body.Object, "status")
	// An earlier attempt may have lost its answer.
	if _, err := target.Create(ctx, body, kube.Real); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	return edit(ctx, target, state.EntryOf(body), func(latest *manifest.Object) { latest.SetManagedFields(original.GetManagedFields()) })
}
