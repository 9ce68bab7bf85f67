package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/capi-lcm/lcm/pkg/internal/manifest"
)

// Place returns the file and line nearest to a field.
func Place(object *manifest.Object, path manifest.Path) string {
	return new(keyIndex).place(object, path)
}

// locate returns the place and the cause of a field of the check's object.
func (c *check) locate(path manifest.Path) (place, why string) {
	return c.keys.place(c.object, path), cause(c.object, path)
}

// A keyIndex has the position of each key in the maps that were asked about.
type keyIndex struct {
	positions map[*yaml.Node]map[string]int
}

func (x *keyIndex) find(mapping *yaml.Node, key string) (int, bool) {
	if x.positions == nil {
		x.positions = map[*yaml.Node]map[string]int{}
	}
	if x.positions[mapping] == nil {
		x.positions[mapping] = map[string]int{}
		for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			x.positions[mapping][mapping.Content[i].Value] = i
		}
	}
	index, found := x.positions[mapping][key]
	return index, found
}

func (x *keyIndex) place(object *manifest.Object, path manifest.Path) string {
	for object.Before != nil && !changed(object, path) {
		object = object.Before
	}
	for _, part := range slices.Backward(object.Parts) {
		if path.Within(part.Path) {
			return part.Place
		}
	}
	node := object.Node
	if node == nil {
		return object.File
	}
	line := node.Line
	for _, step := range path {
		index, err := strconv.Atoi(step)
		if node.Kind == yaml.SequenceNode && err == nil && index < len(node.Content) {
			node = node.Content[index]
			line = node.Line
			continue
		}
		index, found := x.find(node, step)
		if !found {
			break
		}
		line, node = node.Content[index].Line, node.Content[index+1]
	}
	return fmt.Sprintf("%s:%d", object.File, line)
}

func changed(object *manifest.Object, path manifest.Path) bool {
	return object.Before == nil || !reflect.DeepEqual(path.In(object.Object), path.In(object.Before.Object))
}

// cause returns the last overlay that changed a field, else the variables that filled it.
func cause(object *manifest.Object, path manifest.Path) string {
	for ; object.Overlay != ""; object = object.Before {
		if changed(object, path) {
			return object.Overlay
		}
	}
	var at, below []string
	for _, slot := range object.Slots {
		if path.Within(slot.Path) {
			at = append(at, slot.Variables...)
		} else if slot.Path.Within(path) {
			below = append(below, slot.Variables...)
		}
	}
	// Of many variables below a field, none can be blamed.
	if len(at) == 0 && len(below) == 1 {
		at = below
	}
	if len(at) == 0 {
		return ""
	}
	return variableCause + strings.Join(at, " or ")
}
