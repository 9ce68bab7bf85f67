// Package manifest reads and writes streams of Kubernetes objects.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

// An Object is a Kubernetes object with what is known of where its content came from.
type Object struct {
	unstructured.Unstructured
	// File holds the object's text, and Node its positions there. Node may be nil.
	File string
	Node *yaml.Node
	// Parts lists the fields that were written elsewhere, each before those within it.
	Parts []Part
	// Slots lists the fields that variables filled.
	Slots []Slot
	// Overlay names the overlay that made this object from Before, or added it if Before is nil.
	Overlay string
	Before  *Object
}

// A Part is a field, and the FILE:LINE where it was written.
type Part struct {
	Path  Path
	Place string
}

// A Slot is a field that variables filled.
type Slot struct {
	Path      Path
	Variables []string
	// Untyped holds the text of a bare slot in a field whose type no CRD defines.
	Untyped string
}

// A Key identifies an object within a manifest.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// New returns an object with the given content.
func New(content map[string]any) *Object {
	return &Object{Unstructured: unstructured.Unstructured{Object: content}}
}

// GroupKind returns the object's kind.
func (o *Object) GroupKind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// Key returns what identifies the object.
func (o *Object) Key() Key {
	return Key{GroupKind: o.GroupKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// String returns KIND/NAME.
func (o *Object) String() string { return o.GetKind() + "/" + o.GetName() }

// Text returns the string at a path, or "".
func (o *Object) Text(path ...string) string {
	text, _ := Path(path).In(o.Object).(string)
	return text
}

// Maps returns the maps in the list at a path. They are the object's own, not copies.
func (o *Object) Maps(path ...string) []map[string]any {
	items, _ := Path(path).In(o.Object).([]any)
	var found []map[string]any
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			found = append(found, fields)
		}
	}
	return found
}

// Put sets the value at a path, and makes the maps on the way where they are missing or null.
func (o *Object) Put(value any, path ...string) {
	fields := o.Object
	for _, key := range path[:len(path)-1] {
		next, ok := fields[key].(map[string]any)
		if !ok {
			next = map[string]any{}
			fields[key] = next
		}
		fields = next
	}
	fields[path[len(path)-1]] = value
}

// Parse reads the objects of a file. duplicate is told of each repeated key.
func Parse(file string, data []byte, duplicate func(key *yaml.Node)) ([]*Object, error) {
	roots, err := yamldoc.Read(file, data)
	if err != nil {
		return nil, err
	}
	return FromNodes(file, roots, duplicate)
}

// FromNodes converts documents.
func FromNodes(file string, roots []*yaml.Node, duplicate func(key *yaml.Node)) ([]*Object, error) {
	var objects []*Object
	for _, root := range roots {
		found, err := FromNode(file, root, duplicate)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// FromNode converts one document: an object, or a List of them.
func FromNode(file string, root *yaml.Node, duplicate func(key *yaml.Node)) ([]*Object, error) {
	value, err := (&yamldoc.Converter{File: file, Duplicate: duplicate}).Value(root)
	if err != nil {
		return nil, err
	}
	objects, err := FromValue(value)
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, root.Line, err)
	}
	for _, object := range objects {
		object.File = file
		if len(objects) == 1 {
			object.Node = root
		}
	}
	return objects, nil
}

// FromValue converts one decoded document: an object, or a List of them.
func FromValue(value any) ([]*Object, error) {
	content, _ := value.(map[string]any)
	object := New(content)
	if object.GetAPIVersion() == "" || object.GetKind() == "" {
		return nil, errors.New("not a Kubernetes object: want a map with apiVersion and kind")
	}
	items, isList := content["items"].([]any)
	if !isList || !strings.HasSuffix(object.GetKind(), "List") {
		return []*Object{object}, nil
	}
	lists, err := syncx.Map(1, items, FromValue)
	return slices.Concat(lists...), err
}

// Encode writes objects as a YAML stream.
func Encode(objects []*Object) ([]byte, error) {
	documents, err := syncx.Map(syncx.Cores(), objects, func(object *Object) ([]byte, error) { return yamldoc.Encode(object.Object) })
	return bytes.Join(documents, []byte("---\n")), err
}
