package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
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

// Apply writes an object by server-side apply, which has no limit of 256 KiB, and returns the result.
func (c *Client) Apply(ctx context.Context, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	return c.ApplyAs(ctx, Manager, object, mode)
}

// ApplyAs is Apply for another owner of the fields.
func (c *Client) ApplyAs(ctx context.Context, manager string, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	data, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	return c.patch(ctx, object, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: manager, Force: new(true), DryRun: mode.options()})
}

// Create writes an object that must not exist yet.
func (c *Client) Create(ctx context.Context, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	resource, err := c.resource(object.GroupVersionKind(), object.GetNamespace())
	var created *unstructured.Unstructured
	if err == nil {
		created, err = resource.Create(ctx, &object.Unstructured, metav1.CreateOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict, DryRun: mode.options()})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	return manifest.New(created.Object), nil
}

// Update replaces an object, unless it has changed since its resourceVersion.
func (c *Client) Update(ctx context.Context, object *manifest.Object, mode Mode) (*manifest.Object, error) {
	resource, err := c.resource(object.GroupVersionKind(), object.GetNamespace())
	var updated *unstructured.Unstructured
	if err == nil {
		options := metav1.UpdateOptions{FieldManager: Manager, FieldValidation: metav1.FieldValidationStrict, DryRun: mode.options()}
		updated, err = resource.Update(ctx, &object.Unstructured, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	return manifest.New(updated.Object), nil
}

func (c *Client) patch(ctx context.Context, object *manifest.Object, kind types.PatchType, data []byte, options metav1.PatchOptions) (*manifest.Object, error) {
	resource, err := c.resource(object.GroupVersionKind(), object.GetNamespace())
	var result *unstructured.Unstructured
	if err == nil {
		result, err = resource.Patch(ctx, object.GetName(), kind, data, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	return manifest.New(result.Object), nil
}

// Adopt makes lcm the owner of the fields that clusterctl or kubectl wrote. Without that, a field
// that a new version drops would stay.
func (c *Client) Adopt(ctx context.Context, live *manifest.Object) error {
	data, err := csaupgrade.UpgradeManagedFieldsPatch(&live.Unstructured, sets.New("clusterctl", "kubectl-client-side-apply", "kubectl-create"), Manager)
	if err == nil && data != nil {
		_, err = c.patch(ctx, live, types.JSONPatchType, data, metav1.PatchOptions{})
	}
	return err
}

// Delete removes an object, if it is there.
func (c *Client) Delete(ctx context.Context, object *manifest.Object, mode Mode) error {
	resource, err := c.resource(object.GroupVersionKind(), object.GetNamespace())
	if err == nil {
		err = resource.Delete(ctx, object.GetName(), metav1.DeleteOptions{DryRun: mode.options(), PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	if err = ignoreAbsent(err); err != nil {
		return fmt.Errorf("%s: %w", object, err)
	}
	return nil
}

// Owned reports whether lcm has applied an object.
func Owned(live *manifest.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Manager })
}

// Same reports whether two of the server's copies of an object differ only in its bookkeeping.
func Same(a, b *manifest.Object) bool {
	content := func(object *manifest.Object) map[string]any {
		fields := maps.Clone(object.Object)
		delete(fields, "status")
		annotations := object.GetAnnotations()
		delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
		fields["metadata"] = fmt.Sprint(object.GetLabels(), annotations)
		return fields
	}
	return reflect.DeepEqual(content(a), content(b))
}
