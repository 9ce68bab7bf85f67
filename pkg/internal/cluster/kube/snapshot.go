package kube

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// A snapshot holds each kind as it was first listed.
type snapshot struct {
	live  *Client
	lists syncx.Memo[listKey, *listed]
}

type listKey struct {
	gvk       schema.GroupVersionKind
	namespace string
}

type listed struct {
	// byNamespace has all objects under "" too.
	byNamespace map[string][]*manifest.Object
	byName      map[types.NamespacedName]*manifest.Object
}

// Snapshot returns a client that lists each kind once, and answers all reads from those lists. It is for planning many clusters.
func (c *Client) Snapshot() *Client {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &Client{
		Namespace: c.Namespace, Notify: c.Notify, dynamic: c.dynamic, discovery: c.discovery, groups: c.groups, mapper: c.mapper,
		Patience: c.Patience, context: c.context, server: c.server, snapshot: &snapshot{live: c},
	}
}

// load lists a kind in all namespaces or, if the user may not, in one. It returns the namespace under which to look.
func (s *snapshot) load(ctx context.Context, gvk schema.GroupVersionKind, namespace string) (*listed, string, error) {
	if mapping, err := s.live.mapping(gvk); err == nil {
		gvk = mapping.GroupVersionKind
		if mapping.Scope.Name() == meta.RESTScopeNameRoot {
			namespace = ""
		}
	}
	list := func(namespace string) (*listed, error) {
		return s.lists.Get(listKey{gvk, namespace}, func() (*listed, error) {
			objects, err := s.live.List(ctx, gvk, namespace, "")
			found := &listed{byNamespace: map[string][]*manifest.Object{}, byName: map[types.NamespacedName]*manifest.Object{}}
			for _, object := range objects {
				found.byNamespace[object.GetNamespace()] = append(found.byNamespace[object.GetNamespace()], object)
				found.byName[types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}] = object
			}
			found.byNamespace[""] = objects
			return found, err
		})
	}
	found, err := list("")
	if apierrors.IsForbidden(err) {
		found, err = list(namespace)
	}
	return found, namespace, err
}

func (s *snapshot) get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
	found, under, err := s.load(ctx, gvk, namespace)
	if apierrors.IsForbidden(err) {
		return s.live.Get(ctx, gvk, namespace, name)
	}
	if object := found.byName[types.NamespacedName{Namespace: under, Name: name}]; object != nil {
		return object.Copy(), nil
	}
	return nil, err
}

// list returns the snapshot's own objects, which the caller must not change.
func (s *snapshot) list(ctx context.Context, gvk schema.GroupVersionKind, namespace, selector string) ([]*manifest.Object, error) {
	found, under, err := s.load(ctx, gvk, namespace)
	if err != nil {
		return nil, err
	}
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(found.byNamespace[under]), func(object *manifest.Object) bool {
		return !parsed.Empty() && !parsed.Matches(labels.Set(object.GetLabels()))
	}), nil
}
