package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// SetStoredVersion says in a CRD's status that all its objects are stored in one version. The server reports a conflict if
// the CRD has changed since it was seen.
func (c *Client) SetStoredVersion(ctx context.Context, seen *manifest.Object, version string) error {
	crd := seen.Copy()
	crd.Put([]any{version}, "status", "storedVersions")
	_, err := c.send(ctx, crd, func(ctx context.Context, resource dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
		return resource.UpdateStatus(ctx, &crd.Unstructured, metav1.UpdateOptions{FieldManager: Manager})
	})
	return err
}
