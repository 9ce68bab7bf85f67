package kube

import (
	"context"
	"fmt"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Get returns an object, or nil if the server has neither it nor its kind.
func (c *Client) Get(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
	if c.snapshot != nil {
		return c.snapshot.get(ctx, gvk, namespace, name)
	}
	resource, err := c.resource(gvk, namespace)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	found, err := read(gvk.Kind+" "+path.Join(namespace, name), func() (*unstructured.Unstructured, error) {
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		return resource.Get(ctx, name, metav1.GetOptions{})
	})
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	return manifest.New(found.Object), nil
}

// Live returns the server's copy of an object, in the same API version, or nil.
func (c *Client) Live(ctx context.Context, object *manifest.Object) (*manifest.Object, error) {
	return c.Get(ctx, object.GroupVersionKind(), object.GetNamespace(), object.GetName())
}

// List returns the objects with some labels, in a namespace or for "" in all.
func (c *Client) List(ctx context.Context, gvk schema.GroupVersionKind, namespace, selector string) ([]*manifest.Object, error) {
	if c.snapshot != nil {
		return c.snapshot.list(ctx, gvk, namespace, selector)
	}
	resource, err := c.resource(gvk, namespace)
	if err != nil {
		return nil, ignoreAbsent(err)
	}
	var objects []*manifest.Object
	options := metav1.ListOptions{LabelSelector: selector, Limit: 500}
	for {
		page, err := read("the list of "+gvk.Kind, func() (*unstructured.UnstructuredList, error) {
			ctx, cancel := c.bounded(ctx)
			defer cancel()
			return resource.List(ctx, options)
		})
		if err != nil {
			return nil, ignoreAbsent(err)
		}
		for _, item := range page.Items {
			objects = append(objects, manifest.New(item.Object))
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return objects, nil
		}
	}
}

// readAttempts is how often a read is sent while the server fails.
const readAttempts = 3

// read sends a request that changes nothing, repeats it a few times if the server fails, and names it in any error.
func read[T any](what string, send func() (T, error)) (result T, err error) {
	err = repeat(readAttempts, func(err error) bool { return isServerFault(err) && !WebhookDown(err) }, func() error {
		result, err = send()
		return err
	})
	if err != nil {
		return result, fmt.Errorf("reading %s: %w", what, err)
	}
	return result, nil
}

// ListPermitted is List for objects that only add detail, and gives none to a user who may not see them.
func (c *Client) ListPermitted(ctx context.Context, kind schema.GroupKind, namespace, selector string) ([]*manifest.Object, error) {
	objects, err := c.List(ctx, Any(kind), namespace, selector)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return objects, err
}

// Any returns a kind in the version that the server prefers.
func Any(kind schema.GroupKind) schema.GroupVersionKind { return kind.WithVersion("") }

func ignoreAbsent(err error) error {
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	return err
}
