package manifest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to a field by keys of maps and decimal indexes of lists.
type Path []string

// In returns what the path leads to in value, or nil.
func (p Path) In(value any) any {
	for _, step := range p {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}

// Set replaces the value that the path leads to in root. The path must exist.
func (p Path) Set(root, value any) {
	last := p[len(p)-1]
	switch parent := p[:len(p)-1].In(root).(type) {
	case map[string]any:
		parent[last] = value
	case []any:
		index, _ := strconv.Atoi(last)
		parent[index] = value
	}
}

// With returns a new path with one more step.
func (p Path) With(step string) Path { return append(slices.Clip(p), step) }

// Within reports whether p is other, or leads through it.
func (p Path) Within(other Path) bool {
	return len(p) >= len(other) && slices.Equal(p[:len(other)], other)
}

// String writes the path as the API server does: spec.files[0].path.
func (p Path) String() string {
	var out strings.Builder
	for i, step := range p {
		if _, err := strconv.Atoi(step); err == nil {
			out.WriteString("[" + step + "]")
			continue
		}
		if i > 0 {
			out.WriteByte('.')
		}
		out.WriteString(step)
	}
	return out.String()
}

// Walk visits value and everything in it, in a fixed order. The path is valid only during the visit.
func Walk(value any, visit func(path Path, value any)) {
	walk(make(Path, 0, 16), value, visit)
}

func walk(path Path, value any, visit func(Path, any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(append(path, key), value[key], visit)
		}
	case []any:
		for i, item := range value {
			walk(append(path, strconv.Itoa(i)), item, visit)
		}
	}
}

// Delete removes the field or the item that the path leads to in root. The path must exist.
func (p Path) Delete(root any) {
	last, above := p[len(p)-1], p[:len(p)-1]
	switch parent := above.In(root).(type) {
	case map[string]any:
		delete(parent, last)
	case []any:
		index, _ := strconv.Atoi(last)
		above.Set(root, slices.Delete(parent, index, index+1))
	}
}
