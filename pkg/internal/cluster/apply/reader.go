package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/cluster/kube"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/plan"
	"github.com/capi-lcm/lcm/pkg/internal/cluster/state"
	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A reader reads the server's state for one plan, and each thing once.
type reader struct {
	client  *kube.Client
	objects syncx.Memo[query, *manifest.Object]
	lists   syncx.Memo[query, *listing]
	usages  syncx.Memo[manifest.Key, *usage]
}

type query struct {
	gvk schema.GroupVersionKind
	// name is a selector in a query for a list.
	namespace, name string
}

type listing struct {
	all    []*manifest.Object
	byName map[string]*manifest.Object
}

func (r *reader) get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
	return r.objects.Get(query{gvk, namespace, name}, func() (*manifest.Object, error) { return r.client.Get(ctx, gvk, namespace, name) })
}

func (r *reader) list(ctx context.Context, kind schema.GroupKind, namespace, selector string) (*listing, error) {
	return r.lists.Get(query{kube.Any(kind), namespace, selector}, func() (*listing, error) {
		objects, err := r.client.List(ctx, kube.Any(kind), namespace, selector)
		found := &listing{all: objects, byName: map[string]*manifest.Object{}}
		for _, object := range objects {
			found.byName[object.GetName()] = object
		}
		return found, err
	})
}

// users names the clusters, other than own, that use an object: by a reference, or because lcm applied it for them.
func (r *reader) users(ctx context.Context, own, key manifest.Key) ([]string, error) {
	clusters, err := r.list(ctx, kinds.Cluster, "", "")
	if apierrors.IsForbidden(err) {
		clusters, err = r.list(ctx, kinds.Cluster, own.Namespace, "")
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, cluster := range clusters.all {
		_, classNamespace := kinds.ClassOf(cluster)
		near := key.Namespace != own.Namespace || cluster.GetNamespace() == key.Namespace || classNamespace == key.Namespace
		if cluster.Key() == own || !near {
			continue
		}
		used, err := r.usage(ctx, cluster)
		if err != nil {
			return nil, err
		}
		if used.applied[key] || used.refersTo(key) {
			names = append(names, "cluster "+cluster.GetNamespace()+"/"+cluster.GetName())
		}
	}
	return names, nil
}

// A usage is all that one cluster is made of.
type usage struct {
	objects []*manifest.Object
	applied map[manifest.Key]bool
}

func (u *usage) refersTo(key manifest.Key) bool {
	return slices.ContainsFunc(u.objects, func(object *manifest.Object) bool { return object.Key() == key || plan.Mentions(object, key) })
}

// usage follows a cluster's references, with one request for each kind however many clusters there are.
func (r *reader) usage(ctx context.Context, cluster *manifest.Object) (*usage, error) {
	return r.usages.Get(cluster.Key(), func() (*usage, error) {
		u := &usage{objects: []*manifest.Object{cluster}}
		for _, kind := range []schema.GroupKind{kinds.MachineDeployment, kinds.MachinePool, kinds.MachineSet, kinds.ClusterResourceSet} {
			parts, err := r.list(ctx, kind, cluster.GetNamespace(), "")
			if err != nil {
				return nil, err
			}
			for _, part := range parts.all {
				if isPartOf(part, cluster) {
					u.objects = append(u.objects, part)
				}
			}
		}
		for i := 0; i < len(u.objects); i++ {
			for _, key := range referents(u.objects[i]) {
				found, err := r.list(ctx, key.GroupKind, key.Namespace, "")
				if err != nil && !apierrors.IsForbidden(err) {
					return nil, err
				}
				if object := found.byName[key.Name]; object != nil && !slices.Contains(u.objects, object) {
					u.objects = append(u.objects, object)
				}
			}
		}
		var err error
		u.applied, err = r.applied(ctx, cluster)
		return u, err
	})
}

func isPartOf(part, cluster *manifest.Object) bool {
	switch part.GroupKind() {
	case kinds.ClusterResourceSet:
		fields, _ := manifest.Path{"spec", "clusterSelector"}.In(part.Object).(map[string]any)
		var given metav1.LabelSelector
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &given) // the server has checked it
		selector, err := metav1.LabelSelectorAsSelector(&given)
		return err == nil && !selector.Empty() && selector.Matches(labels.Set(cluster.GetLabels()))
	case kinds.MachineSet:
		// A MachineDeployment keeps its emptied sets.
		wanted, _ := part.Number("spec.replicas")
		left, _ := part.Number("status.replicas")
		if wanted+left == 0 {
			return false
		}
	}
	return part.Text("spec", "clusterName") == cluster.GetName()
}

// referents returns what an object names by the fields of the contract, and its provider's identity.
func referents(object *manifest.Object) []manifest.Key {
	identity := plan.Referent(object, "spec", "identityRef")
	if identity.Group == "" {
		identity.Group = object.GroupKind().Group
	}
	keys := append(plan.Templates(object), identity,
		plan.Referent(object, "spec", "infrastructureRef"), plan.Referent(object, "spec", "controlPlaneRef"))
	return slices.DeleteFunc(keys, func(key manifest.Key) bool { return key.Name == "" || key.Kind == "" })
}

// applied returns the objects in a cluster's record. A record that cannot be read has none.
func (r *reader) applied(ctx context.Context, cluster *manifest.Object) (map[manifest.Key]bool, error) {
	secrets, err := r.list(ctx, kinds.Secret, cluster.GetNamespace(), state.ClusterLabel)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	keys := map[manifest.Key]bool{}
	if head := secrets.byName[state.SecretName(cluster.GetName())]; head != nil {
		record, _ := state.DecodeCluster(head, func(name string) (*manifest.Object, error) { return secrets.byName[name], nil })
		for _, entry := range record.Inventory {
			keys[entry.Key()] = !entry.Superseded
		}
	}
	return keys, nil
}
