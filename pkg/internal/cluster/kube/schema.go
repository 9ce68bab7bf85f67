package kube

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/openapi3"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Fields returns an object's fields as server-side apply sees them: a list is one field or several, by the server's schema.
func (c *Client) Fields(object *manifest.Object) (*fieldpath.Set, error) {
	version := object.GroupVersionKind().GroupVersion()
	converter, err := c.schemas.Get(version, func() (managedfields.TypeConverter, error) {
		document, err := openapi3.NewRoot(c.discovery.OpenAPIV3()).GVSpec(version)
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", version, err)
		}
		return managedfields.NewTypeConverter(document.Components.Schemas, false)
	})
	if err != nil {
		return nil, err
	}
	content := maps.Clone(object.Object)
	delete(content, "status")
	value, err := converter.ObjectToTyped(&unstructured.Unstructured{Object: content}, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	return value.ToFieldSet()
}
