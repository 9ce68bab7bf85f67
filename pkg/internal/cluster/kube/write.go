package kube

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
	"github.com/capi-lcm/lcm/pkg/internal/manifest/kinds"
)

// Manager is lcm's name as the owner of fields.
const Manager = "lcm"

// A Mode says whether a write is real.
type Mode bool

// The modes.
const (
	Real   Mode = false
	DryRun Mode = true
)

func (m Mode) options() []string {
	if m == DryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

// apply writes an object by server-side apply, and returns the result. Client-side apply would limit it to 256 KiB.
func (c *Client) apply(ctx context.Context, manager string, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	data, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: manager, Force: new(true), DryRun: mode.options()}
	return c.patch(ctx, object, types.ApplyPatchType, data, options)
}

// Preview returns what the server would make of applying an object.
func (c *Client) Preview(ctx context.Context, object *manifest.Object) (*manifest.Object, error) {
	return c.apply(ctx, Manager, object, DryRun)
}

// Create writes an object that must not exist yet.
func (c *Client) Create(ctx context.Context, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	options := metav1.CreateOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict, DryRun: mode.options()}
	return c.send(ctx, object, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Create(ctx, &object.Unstructured, options)
	})
}

// EnsureNamespace creates a namespace, unless it is there.
func (c *Client) EnsureNamespace(ctx context.Context, name string) error {
	if live, err := c.Get(ctx, Any(kinds.Namespace), "", name); live != nil && err == nil {
		return nil
	}
	namespace := manifest.New(map[string]any{"apiVersion": "v1", "kind": kinds.Namespace.Kind})
	namespace.SetName(name)
	if _, err := c.Create(ctx, namespace, Real); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return nil
}

// update replaces an object, unless it has changed since its resourceVersion.
func (c *Client) update(ctx context.Context, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	options := metav1.UpdateOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict, DryRun: mode.options()}
	return c.send(ctx, object, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Update(ctx, &object.Unstructured, options)
	})
}

func (c *Client) patch(
	ctx context.Context, object *manifest.Object, kind types.PatchType, data []byte, options metav1.PatchOptions,
) (*manifest.Object, error) {
	return c.send(ctx, object, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.Patch(ctx, object.GetName(), kind, data, options)
	})
}

type request func(context.Context, dynamic.ResourceInterface) (*unstructured.Unstructured, error)

// send sends a request to an object's resource, and names the object in any error.
func (c *Client) send(ctx context.Context, object *manifest.Object, request request) (*manifest.Object, error) {
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	resource, err := c.resource(object.GroupVersionKind(), object.GetNamespace())
	var result *unstructured.Unstructured
	if err == nil {
		result, err = request(ctx, resource)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	return manifest.New(result.Object), nil
}

// Adopt makes lcm the owner of the fields that clusterctl or kubectl wrote. Without that, a field
// that a new version drops would stay.
func (c *Client) Adopt(ctx context.Context, live *manifest.Object) error {
	installers := sets.New("clusterctl", "kubectl-client-side-apply", "kubectl-create")
	data, err := csaupgrade.UpgradeManagedFieldsPatch(&live.Unstructured, installers, Manager)
	if err == nil && data != nil {
		_, err = c.patch(ctx, live, types.JSONPatchType, data, metav1.PatchOptions{})
	}
	return err
}
