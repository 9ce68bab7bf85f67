package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest/yamldoc"
	"github.com/capi-lcm/lcm/pkg/internal/syncx"
)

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
