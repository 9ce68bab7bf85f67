// Package manifest reads and writes streams of Kubernetes objects.
package manifest

import (
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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

// Copy returns a deep copy of the object's content, without its origin. That of nil is nil.
func (o *Object) Copy() *Object {
	if o == nil {
		return nil
	}
	return New(o.DeepCopy().Object)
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

// String returns KIND/NAME.
func (k Key) String() string { return k.Kind + "/" + k.Name }

// An Index finds objects by their keys.
type Index map[Key]*Object

// NewIndex returns an Index of some objects. Of two with the same key, the later one counts.
func NewIndex(objects []*Object) Index {
	index := make(Index, len(objects))
	for _, object := range objects {
		index[object.Key()] = object
	}
	return index
}
