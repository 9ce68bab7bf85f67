// Package kinds knows the schemas of Kubernetes' own kinds, and of those that CRDs define.
package kinds

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Definition is what lcm needs of a CRD.
type Definition struct {
	schema.GroupKind
	// Name is the CRD's own.
	Name       string
	Namespaced bool
	Versions   []*Version
	// Contracts holds the labels that say which API versions follow which contract of Cluster API.
	Contracts map[string]string
}

// A Version is one API version of a kind. Its schema is parsed only when it is used.
type Version struct {
	Name   string
	Served bool
	// HasStatus says that status is a subresource, which the server ignores on create.
	HasStatus bool
	// ReplicasPath is the scale subresource's, or "".
	ReplicasPath string
	// JSON is the schema without its descriptions, which are most of a CRD's bytes.
	JSON []byte

	once       sync.Once
	props      apiextensions.JSONSchemaProps
	structural *structural.Structural
	err        error
}

// A Finder returns the definition of a kind, or nil where no CRD at hand has it.
type Finder func(kind schema.GroupKind) (*Definition, error)

// NoCRDs is the Finder that knows only Kubernetes' own kinds.
var NoCRDs Finder = func(schema.GroupKind) (*Definition, error) { return nil, nil }

// Define reads the CRDs among objects.
func Define(objects []*manifest.Object) ([]*Definition, error) {
	var definitions []*Definition
	for _, crd := range objects {
		if crd.GroupKind() != CRD {
			continue
		}
		definition := outline(crd)
		definition.Contracts = crd.GetLabels()
		maps.DeleteFunc(definition.Contracts, func(key, _ string) bool { return !strings.HasPrefix(key, CoreGroup+"/v") })
		for _, fields := range crd.Maps("spec", "versions") {
			version := manifest.New(fields)
			data, err := json.Marshal(withoutDescriptions(manifest.Path{"schema", "openAPIV3Schema"}.In(fields)))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", crd, err)
			}
			definition.Versions = append(definition.Versions, &Version{
				Name:         version.Text("name"),
				Served:       fields["served"] == true,
				HasStatus:    manifest.Path{"subresources", "status"}.In(fields) != nil,
				ReplicasPath: version.Text("subresources", "scale", "specReplicasPath"),
				JSON:         data,
			})
		}
		definitions = append(definitions, definition)
	}
	return definitions, nil
}

// DefinedBy returns the kind that a CRD defines.
func DefinedBy(crd *manifest.Object) schema.GroupKind {
	return schema.GroupKind{Group: crd.Text("spec", "group"), Kind: crd.Text("spec", "names", "kind")}
}

// StorageVersion returns the item of a CRD's versions in which objects are stored, or one without fields.
func StorageVersion(crd *manifest.Object) *manifest.Object {
	for _, version := range crd.Maps("spec", "versions") {
		if version["storage"] == true {
			return manifest.New(version)
		}
	}
	return manifest.New(nil)
}

// outline returns a CRD's definition without its versions and contracts.
func outline(crd *manifest.Object) *Definition {
	return &Definition{
		GroupKind:  DefinedBy(crd),
		Name:       crd.GetName(),
		Namespaced: crd.Text("spec", "scope") != string(apiextensions.ClusterScoped),
	}
}

// Scopes returns a Finder that knows only the scope of the CRDs among objects, and of cert-manager's
// ClusterIssuer, which providers use without defining it.
func Scopes(objects []*manifest.Object) Finder {
	definitions := []*Definition{{GroupKind: schema.GroupKind{Group: "cert-manager.io", Kind: "ClusterIssuer"}}}
	for _, crd := range objects {
		if crd.GroupKind() == CRD {
			definitions = append(definitions, outline(crd))
		}
	}
	return func(kind schema.GroupKind) (*Definition, error) { return Lookup(definitions, kind), nil }
}

// Lookup returns the definition of a kind, or nil.
func Lookup(definitions []*Definition, kind schema.GroupKind) *Definition {
	for _, definition := range definitions {
		if definition.GroupKind == kind {
			return definition
		}
	}
	return nil
}

// withoutDescriptions copies a schema without its descriptions. A property called description stays.
func withoutDescriptions(value any) any {
	fields, ok := value.(map[string]any)
	if !ok {
		return value
	}
	result := make(map[string]any, len(fields))
	for key, child := range fields {
		switch key {
		case "description":
		case "items", "additionalProperties":
			result[key] = withoutDescriptions(child)
		case "properties":
			properties, _ := child.(map[string]any)
			stripped := make(map[string]any, len(properties))
			for name, property := range properties {
				stripped[name] = withoutDescriptions(property)
			}
			result[key] = stripped
		default:
			result[key] = child
		}
	}
	return result
}

// Encode serialises definitions for the cache.
func Encode(definitions []*Definition) ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(definitions)
	return out.Bytes(), err
}

// Decode reverses Encode.
func Decode(data []byte) (definitions []*Definition, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&definitions)
	return definitions, err
}

// Version returns the version with a name, or nil.
func (d *Definition) Version(name string) *Version {
	for _, version := range d.Versions {
		if version.Name == name {
			return version
		}
	}
	return nil
}

// Schema returns the version's schema in the API server's form. A CRD without one takes anything.
func (v *Version) Schema() (*structural.Structural, error) {
	v.once.Do(func() {
		external := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		if string(v.JSON) != "null" {
			external = &apiextensionsv1.JSONSchemaProps{}
			v.err = json.Unmarshal(v.JSON, external)
			if v.err != nil {
				return
			}
		}
		v.err = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(external, &v.props, nil)
		if v.err == nil {
			v.structural, v.err = structural.NewStructural(&v.props)
		}
	})
	return v.structural, v.err
}

// Props returns the schema in its OpenAPI form. Schema must have succeeded.
func (v *Version) Props() *apiextensions.JSONSchemaProps { return &v.props }
