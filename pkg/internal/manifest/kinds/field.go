package kinds

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// A Type is what a field takes, as far as reading a value depends on it.
type Type int

// The types.
const (
	Undefined Type = iota
	String
	IntOrString
	Other
)

// A Field is a place in a kind's schema, from a CRD or a Go type. The zero Field is undefined.
type Field struct {
	crd    *structural.Structural
	goType reflect.Type
}

// Field returns the field at a path of a kind. A path into the metadata needs no CRD.
func (find Finder) Field(gvk schema.GroupVersionKind, path manifest.Path) (Field, error) {
	if len(path) > 0 && path[0] == "metadata" {
		return Field{goType: reflect.TypeFor[metav1.ObjectMeta]()}.At(path[1:]), nil
	}
	if IsBuiltin(gvk.Group) {
		return Field{goType: GoType(gvk)}.At(path), nil
	}
	definition, err := find(gvk.GroupKind())
	if err != nil || definition == nil {
		return Field{}, err
	}
	version := definition.Version(gvk.Version)
	if version == nil {
		return Field{}, nil
	}
	root, err := version.Schema()
	return Field{crd: root}.At(path), err
}

// At returns the field that a path leads to from f.
func (f Field) At(path manifest.Path) Field {
	for _, step := range path {
		f = f.Child(step)
	}
	return f
}

// Child returns the field of a map's key, or of a list's items.
func (f Field) Child(step string) Field {
	if crd := f.crd; crd != nil {
		if crd.XEmbeddedResource && step == "metadata" {
			return Field{goType: reflect.TypeFor[metav1.ObjectMeta]()}
		}
		if property, ok := crd.Properties[step]; ok {
			return Field{crd: &property}
		}
		if crd.AdditionalProperties != nil {
			return Field{crd: crd.AdditionalProperties.Structural}
		}
		return Field{crd: crd.Items}
	}
	switch goType := f.elem(); {
	case goType == nil:
		return Field{}
	case goType.Kind() == reflect.Struct:
		return Field{goType: jsonFields(goType)[step]}
	case goType.Kind() == reflect.Map, goType.Kind() == reflect.Slice:
		return Field{goType: goType.Elem()}
	}
	return Field{}
}

// Names returns the keys that the field defines.
func (f Field) Names() []string {
	if f.crd != nil {
		return slices.Collect(maps.Keys(f.crd.Properties))
	}
	if goType := f.elem(); goType != nil && goType.Kind() == reflect.Struct {
		return slices.Collect(maps.Keys(jsonFields(goType)))
	}
	return nil
}

// Type returns what the field takes.
func (f Field) Type() Type {
	if crd := f.crd; crd != nil {
		switch {
		case crd.XIntOrString:
			return IntOrString
		case crd.Type == "string":
			return String
		case crd.Type == "":
			return Undefined
		}
		return Other
	}
	goType := f.elem()
	if goType == nil {
		return Undefined
	}
	switch goType.Name() {
	case "IntOrString", "Quantity":
		return IntOrString
	case "Time", "MicroTime", "Duration":
		return String
	case "RawExtension", "JSON":
		return Undefined
	}
	if goType.Kind() == reflect.String || goType == reflect.TypeFor[[]byte]() {
		return String
	}
	return Other
}

func (f Field) elem() reflect.Type {
	if f.goType != nil && f.goType.Kind() == reflect.Pointer {
		return f.goType.Elem()
	}
	return f.goType
}

func jsonFields(goType reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for field := range goType.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			maps.Copy(fields, jsonFields(field.Type))
		} else if name != "" {
			fields[name] = field.Type
		}
	}
	return fields
}
