package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/contract"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// remove deletes one object of a plan, and nothing that the object merely names.
func remove(ctx context.Context, client *kube.Client, object *manifest.Object, mode kube.Mode) error {
	switch owned, err := namedAndOwned(ctx, client, object); {
	case err != nil:
		return err
	case len(owned) > 0:
		return client.DeleteAlone(ctx, object, mode)
	}
	return client.Delete(ctx, object, mode)
}

// namedAndOwned returns what the garbage collector would delete with an object, though the object did not make it, and what it
// names and lcm cannot read. Controllers give a ClusterResourceSet its ConfigMaps in that way, a class its templates, and an
// identity its Secret. Taking the owner off would not help, since they put it back at once.
func namedAndOwned(ctx context.Context, client *kube.Client, object *manifest.Object) (keys []manifest.Key, err error) {
	// A group's machines must be deleted with it.
	if _, hasMachines := object.Number("spec.replicas"); hasMachines || contract.IsWorkers(object.GroupKind()) {
		return nil, nil
	}
	isPlainOwner := func(owner metav1.OwnerReference) bool {
		return owner.UID == object.GetUID() && (owner.Controller == nil || !*owner.Controller)
	}
	for _, mention := range contract.Mentions(object) {
		// An owner is in its object's namespace, or in none.
		isInReach := object.GetNamespace() == "" || mention.Namespace == object.GetNamespace()
		if !isInReach || mention.Namespace == "" || len(validation.IsDNS1123Subdomain(mention.Name)) > 0 {
			continue
		}
		for _, kind := range []schema.GroupKind{mention.Kind, kinds.Secret, kinds.ConfigMap} {
			if kind.Kind == "" || !mention.Fits(kind) {
				continue
			}
			named, err := client.Get(ctx, kube.Any(kind), mention.Namespace, mention.Name)
			switch {
			case apierrors.IsForbidden(err), named != nil && slices.ContainsFunc(named.GetOwnerReferences(), isPlainOwner):
				keys = append(keys, manifest.Key{GroupKind: kind, Namespace: mention.Namespace, Name: mention.Name})
			case err != nil:
				return nil, err
			}
		}
	}
	return keys, nil
}
